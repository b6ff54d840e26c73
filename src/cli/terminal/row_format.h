#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "spark/query.h"

// How a query's rows are written. Each function appends to `out`.
namespace sok::cli {

// NULL is an empty field, and the empty string is "". So is a NULL that is alone in its row.
void append_csv_row(std::string& out, const spark::Row& row);

// CSV in which text that a spreadsheet would run as a formula, or turn into a number or a date, starts with
// an apostrophe. Without `columns`, every cell is text.
inline constexpr std::string_view kExcelStart = "\xef\xbb\xbf";
void append_excel_row(std::string& out, const spark::Row& row,
                      const std::vector<spark::Column>& columns = {});

// Numbers keep all their digits.
void append_json_value(std::string& out, spark::CellKind kind, const std::optional<std::string_view>& cell);

// The columns' names as JSON keys with their colons. A repeated name gets _2, _3 and so on.
Strings json_keys(const std::vector<spark::Column>& columns);
void append_json_row(std::string& out, const Strings& keys, const std::vector<spark::Column>& columns,
                     const spark::Row& row);

// Text that could be mistaken for NULL, or for nothing, stands in quotes.
Strings table_cells(const spark::Row& row);

}  // namespace sok::cli
