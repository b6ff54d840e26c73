#include <unistd.h>

#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "cli/commands/sql_prompt.h"

namespace sok::cli {
namespace {

// `source` is empty for an argument.
void run_script(operations::SqlSession& session, ResultPrinter& printer,
                const std::vector<spark::Statement>& statements, const std::string& source, Json& document) {
  for (const spark::Statement& statement : statements) {
    try {
      session.run(statement.text, printer.row_limit(), printer.start(statement, statements.size() == 1));
      printer.finish();
    } catch (Error& error) {
      document["failed_line"] = statement.line;
      if (!source.empty() || statements.size() > 1)
        error.reword(
            phrase("{}{}: {}", source.empty() ? "line " : source + ":", statement.line, error.message));
      throw;
    }
  }
}

int run_query(Invocation& run) {
  const Arguments& args = run.args;
  if (args.has("QUERY") && args.has("--query-file")) fail_usage("give the query or --query-file, not both");
  const bool prompts = !args.has("QUERY") && !args.has("--query-file") && isatty(STDIN_FILENO) != 0;
  if (prompts && (run.json() || args.has("--format") || isatty(STDOUT_FILENO) == 0))
    fail_usage(
        "there is no query, and the prompt shows only tables on a terminal; write: connect sql SERVER "
        "'SELECT ...'");
  ResultPrinter printer(run);
  const bool typed = args.has("QUERY") && args.text("QUERY") != "-";
  std::vector<spark::Statement> statements;
  if (!prompts)
    statements = operations::read_script(
        typed ? args.text("QUERY") : read_text(args.text("--query-file", "-"), "the query", 16 * kMiB));
  run.console.hide_stages();
  operations::SqlSession session(run.call, read_server(run), read_route(args));
  prompts ? run_prompt(run, session, printer)
          : run_script(session, printer, statements, args.text("--query-file"), run.document);
  return 0;
}

}  // namespace

Command sql_command() {
  return {
      "connect sql",
      "Run SQL on a server: a statement, a script or a prompt",
      "Each call is one session, and a script stops at its first error. CSV and JSON lines are streamed. "
      "Ctrl-C interrupts the query.",
      {"connect sql analysis 'SELECT count(*) FROM range(1000000)'",
       "connect sql analysis --query-file report.sql --format csv > report.csv"},
      server_argument() +
          Options{{"QUERY", "", "The statements (default: standard input, or a prompt on a terminal)"},
                  {"--query-file", "FILE", "Read the statements from this file"},
                  {"--format", "FORMAT",
                   "table, csv, excel (CSV for spreadsheets), or jsonl (also spelt json) for one object a "
                   "line (default: table)"},
                  {"--max-rows", "N", "Stop after N rows, and say so (default: 1000 for a table, else all)"},
                  token_option()} +
          cluster_options("60s to connect, and 10m for an outage; a query has no limit"),
      run_query};
}

}  // namespace sok::cli
