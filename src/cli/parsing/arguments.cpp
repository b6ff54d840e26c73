#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/error.h"
#include "base/redact.h"
#include "cli/parsing/command.h"

namespace sok::cli {
namespace {

CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names = option.name + (option.short_name.empty() ? "" : "," + option.short_name);
  if (!option.positional() && option.placeholder.empty()) return app.add_flag(names)->disable_flag_override();
  return app.add_option(names)->expected(1)->allow_extra_args(false)->multi_option_policy(
      option.positional() ? CLI::MultiOptionPolicy::Throw : CLI::MultiOptionPolicy::TakeAll);
}

[[noreturn]] void refuse_extra(const Command& command, const std::string& word) {
  if (!word.starts_with('-')) {
    fail_usage("unexpected argument \"{}\"{}", shorten(redact_assignment(word), 100),
               command.takes_program ? "; put -- before the command to run" : "");
  }
  Strings known;
  for (const Option& option : command.options) known.push_back(option.name);
  const std::string flag = split(word, '=').front();
  fail_usage("unknown option {}{}", shorten(flag, 100), suggestion(flag, known));
}

}  // namespace

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Arguments::Arguments(const Command& command, Strings words) {
  if (const auto dashes = std::find(words.begin(), words.end(), "--");
      command.takes_program && dashes != words.end()) {
    program_.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<CLI::Option*> declared;
  for (const Option& option : command.options) declared.push_back(declare(app, option));
  try {
    app.parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    fail_usage("{}", redact(error.what()));
  }
  for (const auto& word : app.remaining()) {
    if (word != "--") refuse_extra(command, word);
  }
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const Option& option = command.options[i];
    const Strings& given = declared[i]->results();
    // An unset shell variable must not fall back to another cluster or server.
    if (std::find(given.begin(), given.end(), "") != given.end())
      fail_usage("{} \"\": must not be empty", option.name);
    if (!given.empty()) {
      values_[option.name] = given;
    } else if (option.need == Need::required) {
      fail_usage("{} is required", option.name);
    }
  }
}

Strings Arguments::all(const std::string& name) const { return has(name) ? values_.at(name) : Strings(); }

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? values_.at(name).back() : fallback;
}

std::optional<std::int64_t> Arguments::integer(const std::string& name, std::int64_t least,
                                               std::int64_t most) const {
  if (!has(name)) return std::nullopt;
  const auto number = parse_integer(text(name));
  if (!number || *number < least || *number > most) {
    fail_usage("{} \"{}\": must be a whole number from {} to {}", name, text(name), least, most);
  }
  return number;
}

std::string Arguments::choice(const std::string& name, const Strings& choices) const {
  std::string word = text(name, choices.front());
  if (std::find(choices.begin(), choices.end(), word) == choices.end()) {
    fail_usage("{} \"{}\": must be one of {}", name, word, join(choices, ", "));
  }
  return word;
}

}  // namespace sok::cli
