#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spark/arrow_reader.h"
#include "spark/session.h"

namespace sok::spark {

// Spark renders every cell as text; this says how that text stands in JSON.
enum class CellKind { text, number, json };

struct Column {
  std::string name;
  CellKind kind = CellKind::text;
};

struct ResultHandlers {
  std::function<void(const std::vector<Column>&)> on_columns;
  RowSink on_row;
  std::function<void(std::int64_t completed_tasks, std::int64_t tasks)> on_progress;
};

// Runs any one SQL statement, once, and streams its rows.
void run_sql(Session& session, const std::string& statement, std::optional<int> row_limit,
             const ResultHandlers& handlers, const Context& context);

// The values of a small query that has one text column. It takes fewer round trips than run_sql.
std::vector<std::string> fetch_lines(Session& session, const std::string& query, const Context& context);

// `text` as a Spark SQL string literal, which no variable substitution touches.
std::string sql_literal(std::string_view text);

}  // namespace sok::spark
