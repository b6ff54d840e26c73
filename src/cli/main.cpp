#include <unistd.h>

#include <algorithm>

#include "base/version.h"
#include "cli/failures.h"
#include "cli/invocation.h"
#include "cli/limits.h"
#include "cli/parsing/help.h"

namespace sok::cli {
namespace {

// As the shell reports a program that SIGPIPE ended.
constexpr int kOutputClosedExit = 141;

bool asks_for_help(const Strings& words) {
  return std::any_of(words.begin(), std::find(words.begin(), words.end(), "--"),
                     [](const std::string& word) { return word == "--help" || word == "-h"; });
}

int print(const std::string& text) { return write_all(STDOUT_FILENO, text) ? 0 : 1; }

int execute(const Command& command, const Strings& words, Console& console) {
  if (asks_for_help(words)) return print(command_help(command));
  Signals signals;
  Invocation run(command, Arguments(command, words), console, signals);
  int code = 0;
  try {
    code = command.execute(run);
  } catch (const OutputClosed&) {
    throw;
  } catch (const Failure& failure) {
    if (failure.code == ErrorCode::usage) throw;
    report_failure(run, failure);
    code = exit_code(failure.code);
  } catch (const std::exception& unexpected) {
    report_failure(run,
                   Error(ErrorCode::operation, fmt::format("unexpected failure: {}", unexpected.what())));
    code = 1;
  }
  run.publish();
  return code;
}

int dispatch(Strings words, Console& console) {
  if (words == Strings{"--version"}) return print(fmt::format("spark-on-k8s {}\n", version()));
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  std::string group;
  while (!words.empty() && !words.front().starts_with('-')) {
    const std::string word = words.front();
    words.erase(words.begin());
    for (const Command& command : commands()) {
      if (command.path == group + word) return execute(command, words, console);
    }
    if (next_words(group + word + " ").empty()) {
      std::string hint;
      for (const Command& command : commands()) {
        if (command.path.ends_with(" " + word) && hint.empty())
          hint = fmt::format("; did you mean `{}`?", command.path);
      }
      if (hint.empty()) hint = suggestion(word, next_words(group));
      fail_usage("unknown command \"{}{}\"{}", group, word,
                 hint.empty() ? "; see spark-on-k8s --help" : hint);
    }
    group += word + " ";
  }
  if (asks_for_help(words)) return print(group_help(group));
  if (!words.empty()) fail_usage("options go after the command; see spark-on-k8s {}--help", group);
  write_all(STDERR_FILENO, group_help(group));
  return exit_code(ErrorCode::usage);
}

}  // namespace
}  // namespace sok::cli

int main(int argc, char** argv) {
  using namespace sok;
  cli::explain_aborts_under_low_limits();
  cli::Console console;
  try {
    return cli::dispatch(Strings(argv + 1, argv + argc), console);
  } catch (const cli::OutputClosed&) {
    return cli::kOutputClosedExit;
  } catch (const Failure& failure) {
    console.error(failure.what());
    return cli::exit_code(failure.code);
  }
}
