#include <unistd.h>

#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "cli/terminal/row_format.h"
#include "cli/terminal/table.h"
#include "operations/query.h"

namespace sok::cli {
namespace {

constexpr std::int64_t kUsualTableRows = 1000;
// A table is held whole, to line up its columns.
constexpr std::size_t kMaxTableBytes = 32 * kMiB;

std::string read_statement(const Arguments& args) {
  if (args.has("QUERY") && args.has("--query-file")) fail_usage("give the query or --query-file, not both");
  const bool typed = args.has("QUERY") && args.text("QUERY") != "-";
  if (!args.has("QUERY") && !args.has("--query-file") && isatty(STDIN_FILENO) != 0) {
    fail_usage("there is no query; write: connect sql SERVER 'SELECT ...', or use --query-file or a pipe");
  }
  return typed ? args.text("QUERY") : read_text(args.text("--query-file", "-"), "the query", 16 * kMiB);
}

class ResultPrinter {
 public:
  explicit ResultPrinter(Invocation& run)
      : run_(run), format_(run.args.choice("--format", {"table", "csv", "excel", "jsonl", "json"})) {
    if (run.json() && run.args.has("--format"))
      fail_usage("--output json is one document; for JSON lines, give --format jsonl alone");
    max_rows_ = run.args.integer("--max-rows", 1, INT32_MAX - 1);
    if (format_ == "table" && !max_rows_) max_rows_ = kUsualTableRows;
  }

  // One more than is shown, to learn whether there are more.
  [[nodiscard]] std::optional<int> row_limit() const {
    return max_rows_ ? std::optional(static_cast<int>(*max_rows_) + 1) : std::nullopt;
  }

  void begin(const std::vector<spark::Column>& columns) {
    columns_ = columns;
    keys_ = json_keys(columns);
    spark::Row names;
    for (const auto& column : columns_) names.emplace_back(column.name);
    if (format_ == "csv" && !names.empty()) append_csv_row(pending_, names);
    if (format_ == "excel" && !names.empty()) append_excel_row(pending_.append(kExcelStart), names);
    table_ = {table_cells(names)};
  }

  void add(const spark::Row& row) {
    cut_off_ = rows_ == max_rows_ || table_bytes_ > kMaxTableBytes;
    if (cut_off_) return;
    ++rows_;
    if (format_ == "table") return hold(row);
    if (format_ == "csv") append_csv_row(pending_, row);
    if (format_ == "excel") append_excel_row(pending_, row, columns_);
    if (format_.starts_with("json")) append_json_row(pending_, keys_, columns_, row);
    if (pending_.size() >= 65536) flush();
  }

  void flush() {
    run_.write(terminal_ ? printable(pending_) : pending_);
    pending_.clear();
  }

  void finish() {
    Strings names;
    std::vector<bool> numeric;
    for (const auto& column : columns_) {
      names.push_back(column.name);
      numeric.push_back(column.kind == spark::CellKind::number);
    }
    run_.document.update({{"columns", names}, {"rows", document_rows_}, {"truncated", cut_off_}});
    const std::string cut_note = fmt::format(
        "cut off after {} rows; for all rows, use --format csv or jsonl without --max-rows", rows_);
    if (format_ != "table") {
      flush();
      if (cut_off_) run_.console.warning("result_cut_off", cut_note);
    } else if (columns_.empty()) {
      run_.say("OK");
    } else {
      run_.say("{}({})", format_table(std::move(table_), numeric),
               cut_off_ ? cut_note : fmt::format("{} row{}", rows_, rows_ == 1 ? "" : "s"));
    }
  }

 private:
  void hold(const spark::Row& row) {
    for (const auto& cell : row) table_bytes_ += sizeof(std::string) + cell.value_or("").size();
    if (!run_.json()) return table_.push_back(table_cells(row));
    Json cells = Json::array();
    for (const auto& cell : row) cells.push_back(cell ? Json(*cell) : Json());
    document_rows_.push_back(std::move(cells));
  }

  Invocation& run_;
  std::string format_;
  std::optional<std::int64_t> max_rows_;
  bool terminal_ = isatty(STDOUT_FILENO) != 0;
  std::vector<spark::Column> columns_;
  Strings keys_;
  std::string pending_;
  std::vector<Strings> table_;
  Json document_rows_ = Json::array();
  std::size_t table_bytes_ = 0;
  std::int64_t rows_ = 0;
  bool cut_off_ = false;
};

int run_query(Invocation& run) {
  ResultPrinter printer(run);
  const operations::QueryRequest request{read_server(run), read_statement(run.args), printer.row_limit(),
                                         read_route(run.args)};
  run.console.hide_stages();
  const auto show_tasks = [&](std::int64_t completed, std::int64_t tasks) {
    run.console.status(fmt::format("tasks {}/{}", completed, tasks));
  };
  operations::query(run.call, request,
                    {[&](const auto& columns) { printer.begin(columns); },
                     [&](const spark::Row& row) { printer.add(row); }, show_tasks});
  printer.finish();
  return 0;
}

}  // namespace

Command sql_command() {
  return {
      "connect sql",
      "Run one SQL statement on a server",
      "Each call is a session of its own. CSV and JSON lines are streamed. Ctrl-C interrupts the query.",
      {"connect sql analysis 'SELECT count(*) FROM range(1000000)'",
       "connect sql analysis --query-file report.sql --format csv > report.csv"},
      server_argument() +
          Options{{"QUERY", "", "The statement (default: standard input)"},
                  {"--query-file", "FILE", "Read the statement from this file"},
                  {"--format", "FORMAT",
                   "table, csv, excel (CSV for spreadsheets), or jsonl (also spelt json) for one object a "
                   "line (default: table)"},
                  {"--max-rows", "N", "Stop after N rows, and say so (default: 1000 for a table, else all)"},
                  token_option()} +
          cluster_options("60s to connect, and 10m for an outage; a query has no limit"),
      run_query};
}

}  // namespace sok::cli
