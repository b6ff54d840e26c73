#include "cli/terminal/row_format.h"

#include <set>

namespace sok::cli {
namespace {

bool spreadsheet_would_change(std::string_view text, spark::CellKind kind) {
  const std::string_view word = trim(text);
  if (word.empty()) return false;
  const bool formula = contains("=+-@", word.substr(0, 1));
  if (kind == spark::CellKind::number) return word == "-Infinity";
  if (kind == spark::CellKind::json)
    return false;  // a negative number, or what starts with a bracket or a quote
  const bool numeric = word.find_first_not_of("0123456789.,:/-+eE% ") == std::string_view::npos &&
                       contains("0123456789.", word.substr(0, 1));
  return formula || (kind == spark::CellKind::text && numeric);
}

void append_row(std::string& out, const spark::Row& row, std::string_view separators,
                std::string_view line_end) {
  if (row.size() == 1 && !row[0]) out += "\"\"";  // readers skip a blank line
  for (const auto& cell : row) {
    if (&cell != row.data()) out += ',';
    if (!cell) continue;
    if (cell->empty() || cell->find_first_of(separators) != std::string_view::npos ||
        (row.size() == 1 && trim(*cell).empty())) {
      out.append("\"").append(replace_all(*cell, "\"", "\"\"")).append("\"");
    } else {
      out += *cell;
    }
  }
  out += line_end;
}

}  // namespace

void append_csv_row(std::string& out, const spark::Row& row) { append_row(out, row, ",\"\r\n", "\n"); }

void append_excel_row(std::string& out, const spark::Row& row, const std::vector<spark::Column>& columns) {
  Strings marked(row.size());
  spark::Row cells = row;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::string_view text = row[i].value_or("");
    if (spreadsheet_would_change(text, columns.empty() ? spark::CellKind::text : columns[i].kind))
      cells[i] = marked[i].append("'").append(text);
  }
  // Where a spreadsheet splits at semicolons or tabs, what follows one would start a cell.
  append_row(out, cells, ",;\t\"\r\n", "\r\n");
}

void append_json_value(std::string& out, spark::CellKind kind, const std::optional<std::string_view>& cell) {
  if (!cell) {
    out += "null";
  } else if (kind == spark::CellKind::json ||
             (kind == spark::CellKind::number && *cell != "NaN" && !cell->ends_with("Infinity"))) {
    out += *cell;
  } else {
    out += dump(*cell);
  }
}

Strings json_keys(const std::vector<spark::Column>& columns) {
  std::set<std::string> taken;
  for (const auto& column : columns) taken.insert(column.name);
  std::set<std::string> seen;
  Strings keys;
  for (const auto& column : columns) {
    std::string key = column.name;
    if (!seen.insert(key).second) {
      for (int number = 2; !taken.insert(key).second; ++number)
        key = fmt::format("{}_{}", column.name, number);
    }
    keys.push_back(dump(key) + ":");
  }
  return keys;
}

void append_json_row(std::string& out, const Strings& keys, const std::vector<spark::Column>& columns,
                     const spark::Row& row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    out.append(i == 0 ? "{" : ",").append(keys[i]);
    append_json_value(out, columns[i].kind, row[i]);
  }
  out += "}\n";
}

Strings table_cells(const spark::Row& row) {
  Strings cells;
  for (const auto& cell : row) {
    const bool ambiguous =
        cell && (cell->empty() || *cell == "NULL" || cell->starts_with(' ') || cell->ends_with(' '));
    cells.push_back(ambiguous ? fmt::format("\"{}\"", *cell) : std::string(cell.value_or("NULL")));
  }
  return cells;
}

}  // namespace sok::cli
