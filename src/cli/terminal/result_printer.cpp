#include "cli/terminal/result_printer.h"

#include <unistd.h>

#include "cli/terminal/row_format.h"
#include "cli/terminal/table.h"

namespace sok::cli {
namespace {

constexpr std::int64_t kUsualTableRows = 1000;
// A table is held whole, to line up its columns.
constexpr std::size_t kMaxTableBytes = 32 * kMiB;

}  // namespace

ResultPrinter::ResultPrinter(Invocation& run)
    : run_(run),
      format_(run.args.choice("--format", {"table", "csv", "excel", "jsonl", "json"})),
      max_rows_(run.args.integer("--max-rows", 1, INT32_MAX - 1)),
      terminal_(isatty(STDOUT_FILENO) != 0) {
  if (run.json() && run.args.has("--format"))
    fail_usage("--output json is one document; for JSON lines, give --format jsonl alone");
  if (format_ == "table" && !max_rows_) max_rows_ = kUsualTableRows;
}

std::optional<int> ResultPrinter::row_limit() const {
  return max_rows_ ? std::optional(static_cast<int>(*max_rows_) + 1) : std::nullopt;
}

spark::ResultHandlers ResultPrinter::start(const spark::Statement& statement, bool is_alone) {
  result_ = {.is_side_result = !is_alone && !statement.asks_for_rows()};
  pending_.clear();
  return {[this](const auto& columns) { begin(columns); }, [this](const spark::Row& row) { add(row); },
          [this](std::int64_t completed, std::int64_t tasks) {
            run_.console.status(fmt::format("tasks {}/{}", completed, tasks));
          }};
}

void ResultPrinter::begin(const std::vector<spark::Column>& columns) {
  result_.columns = columns;
  result_.keys = json_keys(columns);
  spark::Row names;
  for (const auto& column : result_.columns) names.emplace_back(column.name);
  result_.table = {table_cells(names)};
  result_.is_table = format_ == "table" || result_.is_side_result || names.empty();
  if (result_.is_table || format_.starts_with("json")) return;
  std::string header;
  format_ == "csv" ? append_csv_row(header, names) : append_excel_row(header.append(kExcelStart), names);
  if (header_.empty()) pending_ = header_ = header;
  if (header == header_) return;
  result_.is_table = true;
  run_.console.warning(
      "result_left_out",
      "a result has other columns than the first, so it is not in the CSV; --format jsonl takes all");
}

void ResultPrinter::add(const spark::Row& row) {
  const bool aside = result_.is_table && format_ != "table";
  result_.cut_off = result_.rows == max_rows_ || result_.table_bytes > kMaxTableBytes ||
                    (aside && result_.rows == kUsualTableRows);
  if (result_.cut_off) return;
  ++result_.rows;
  if (result_.is_table) return hold(row);
  if (format_ == "csv") append_csv_row(pending_, row);
  if (format_ == "excel") append_excel_row(pending_, row, result_.columns);
  if (format_.starts_with("json")) append_json_row(pending_, result_.keys, result_.columns, row);
  if (pending_.size() >= 65536) flush();
}

void ResultPrinter::hold(const spark::Row& row) {
  for (const auto& cell : row) result_.table_bytes += sizeof(std::string) + cell.value_or("").size();
  if (!run_.json()) return result_.table.push_back(table_cells(row));
  Json cells = Json::array();
  for (const auto& cell : row) cells.push_back(cell ? Json(*cell) : Json());
  result_.document_rows.push_back(std::move(cells));
}

void ResultPrinter::flush() {
  run_.write(terminal_ ? printable(pending_) : pending_);
  pending_.clear();
}

void ResultPrinter::finish() {
  Strings names;
  std::vector<bool> numeric;
  for (const auto& column : result_.columns) {
    names.push_back(column.name);
    numeric.push_back(column.kind == spark::CellKind::number);
  }
  if (run_.json()) {
    const Json fields = {{"columns", names}, {"rows", result_.document_rows}, {"truncated", result_.cut_off}};
    const bool asked_for = !names.empty() && !result_.is_side_result;
    if (asked_for || !run_.document.contains("columns")) run_.document.update(fields);
    return run_.document["results"].push_back(fields);
  }
  const std::int64_t rows = result_.rows;
  const std::string cut_note =
      fmt::format("cut off after {} rows; for all rows, use --format csv or jsonl without --max-rows", rows);
  if (!result_.is_table) {
    flush();
    if (result_.cut_off) run_.console.warning("result_cut_off", cut_note);
    return;
  }
  const std::string table =
      names.empty()
          ? "OK"
          : fmt::format("{}({})", format_table(std::move(result_.table), numeric),
                        result_.cut_off ? cut_note : fmt::format("{} row{}", rows, rows == 1 ? "" : "s"));
  if (format_ == "table")
    run_.say("{}", table);
  else if (!names.empty())
    run_.console.note(table);
}

}  // namespace sok::cli
