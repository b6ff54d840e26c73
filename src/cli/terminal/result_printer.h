#pragma once

#include "cli/invocation.h"
#include "spark/query.h"
#include "spark/script.h"

namespace sok::cli {

// Writes statements' rows in the format that the arguments ask for. A machine format takes only the rows that
// were asked for, and CSV only those of one shape. The rest go to standard error as tables.
class ResultPrinter {
 public:
  explicit ResultPrinter(Invocation& run);

  // One more than is shown, to learn whether there are more.
  [[nodiscard]] std::optional<int> row_limit() const;
  spark::ResultHandlers start(const spark::Statement& statement, bool is_alone);
  void finish();

 private:
  void begin(const std::vector<spark::Column>& columns);
  void add(const spark::Row& row);
  void hold(const spark::Row& row);
  void flush();

  struct Result {
    bool is_side_result = false;
    bool is_table = true;
    std::vector<spark::Column> columns{};
    Strings keys{};
    std::vector<Strings> table{};
    Json document_rows = Json::array();
    std::size_t table_bytes = 0;
    std::int64_t rows = 0;
    bool cut_off = false;
  };

  Invocation& run_;
  std::string format_;
  std::optional<std::int64_t> max_rows_;
  bool terminal_;
  std::string header_;
  std::string pending_;
  Result result_;
};

}  // namespace sok::cli
