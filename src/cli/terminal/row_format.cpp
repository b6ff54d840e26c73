#include "cli/terminal/row_format.h"

#include <set>

namespace sok::cli {

void append_csv_row(std::string& out, const spark::Row& row) {
  for (const auto& cell : row) {
    if (&cell != row.data()) out += ',';
    if (!cell) continue;
    if (cell->empty() || cell->find_first_of(",\"\r\n") != std::string_view::npos) {
      out.append("\"").append(replace_all(*cell, "\"", "\"\"")).append("\"");
    } else {
      out += *cell;
    }
  }
  out += '\n';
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
