#include "cli/terminal/row_format.h"

#include <gtest/gtest.h>

#include "cli/terminal/table.h"

namespace sok::cli {

TEST(RowFormat, CsvTellsNullFromEmptyAndQuotesSeparators) {
  std::string out;
  append_csv_row(out, {std::nullopt, "", "a,b", "say \"hi\"", "two\nlines", "plain"});
  EXPECT_EQ(out, ",\"\",\"a,b\",\"say \"\"hi\"\"\",\"two\nlines\",plain\n");
}

TEST(RowFormat, JsonKeepsDigitsAndStaysValid) {
  using spark::CellKind;
  const std::vector<spark::Column> columns = {
      {"a", CellKind::number}, {"a", CellKind::number}, {"a_2", CellKind::json}, {"t", CellKind::text}};
  std::string out;
  append_json_row(out, json_keys(columns), columns, {"12345678901234567890.10", "-Infinity", "[1]", "\"\n"});
  EXPECT_EQ(out, R"({"a":12345678901234567890.10,"a_3":"-Infinity","a_2":[1],"t":"\"\n"})"
                 "\n");
}

TEST(RowFormat, TableShowsWhatCouldBeMistaken) {
  EXPECT_EQ(table_cells({std::nullopt, "NULL", "", " x"}), (Strings{"NULL", "\"NULL\"", "\"\"", "\" x\""}));
}

TEST(Table, AlignsByScreenWidthAndDisarmsControlCharacters) {
  EXPECT_EQ(format_table({{"name", "n"}, {"日本", "10"}, {"\x1b\n", "2"}}, {false, true}),
            "name     n\n日本    10\n\\x1b\\n   2\n");
}

}  // namespace sok::cli
