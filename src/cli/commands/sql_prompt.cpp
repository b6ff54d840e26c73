#include "cli/commands/sql_prompt.h"

#include "base/redact.h"
#include "cli/terminal/line_editor.h"

namespace sok::cli {
namespace {

bool precedes_table(const std::string& word) {
  return contains(" from join into update table describe desc ", " " + lowercase(word) + " ");
}

// Tables after FROM and the like. Elsewhere, the columns of the tables that the statement names.
Strings completions(operations::SqlSession& session, std::string statement, const std::string& word) {
  const std::string qualifier = word.substr(0, word.rfind('.') + 1);
  std::ranges::replace_if(
      statement,
      [](char c) {
        return !is_word({&c, 1}, "_.");
      },
      ' ');
  Strings words = split(statement, ' ');
  std::erase(words, "");
  words.emplace_back();
  Strings columns;
  Strings names;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (!precedes_table(words[i - 1])) continue;
    if (words[i] == word) names = session.tables(qualifier.substr(0, qualifier.size() - 1));
    for (const std::string& column :
         words[i] == word || words[i].empty() ? Strings() : session.columns(words[i]))
      columns.push_back(column);
  }
  if (names.empty()) names = columns.empty() ? session.tables("") : columns;
  for (std::string& name : names)
    name = qualifier + (is_word(name, "_") ? name : "`" + replace_all(name, "`", "``") + "`");
  return names;
}

// False if it failed.
bool run_typed(Invocation& run, operations::SqlSession& session, ResultPrinter& printer,
               const spark::Statement& statement) {
  const auto start = Clock::now();
  try {
    session.run(statement.text, printer.row_limit(), printer.start(statement, true));
    printer.finish();
    run.console.note(
        fmt::format("Time: {:.2f} s", std::chrono::duration<double>(Clock::now() - start).count()));
    return true;
  } catch (const spark::SparkError& error) {
    run.console.error(error.message.in(run));
  } catch (const OutputClosed&) {
    throw;
  } catch (const Interrupted&) {
    if (run.signals.asked_to_end()) throw;
    run.console.note("\nCancelled.");
  }
  return false;
}

}  // namespace

void run_prompt(Invocation& run, operations::SqlSession& session, ResultPrinter& printer) {
  const Path state = user_folder("XDG_STATE_HOME", ".local/state");
  if (!state.empty()) make_private_folders(state);
  std::string typed;
  LineEditor editor(state.empty() ? Path() : state / "sql-history",
                    [&](const std::string& line, const std::string& word) {
                      return completions(session, typed + line, word);
                    });
  run.console.note(
      "End each statement with a semicolon. Tab completes names, Ctrl-C cancels, and Ctrl-D leaves.");
  while (!run.signals.asked_to_end()) {
    run.signals.rearm();
    run.call.stop = run.signals.token();
    const LineEditor::Line line = editor.read(typed.empty() ? "sql> " : "...> ");
    const bool leaves =
        typed.empty() &&
        contains(" exit quit \\q ", " " + lowercase(replace_all(trim(line.text), ";", "")) + " ");
    if (line.kind == LineEditor::Line::end_of_input || leaves) return;
    typed = line.kind == LineEditor::Line::cancelled ? "" : typed + line.text;
    const std::vector<spark::Statement> statements = spark::split_script(typed);
    if (!statements.empty() && !statements.back().finished) continue;
    if (!statements.empty() && redact(typed) == typed) editor.remember(std::string(trim(typed)));
    typed.clear();
    for (const spark::Statement& statement : statements) {
      if (!run_typed(run, session, printer, statement)) break;
    }
  }
}

}  // namespace sok::cli
