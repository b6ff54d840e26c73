#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spark/arrow_reader.h"
#include "spark/session.h"

namespace sok::spark {

// Spark renders every cell as text; this says what that text stands for.
enum class CellKind { text, moment, number, json };

struct Column {
  std::string name;
  CellKind kind = CellKind::text;
};

struct ResultHandlers {
  std::function<void(const std::vector<Column>&)> on_columns;
  RowSink on_row;
  std::function<void(std::int64_t completed_tasks, std::int64_t tasks)> on_progress;
};

// How far a statement had got when its server was lost.
enum class Outcome { not_sent, unknown, rows_missing };

// Runs any one SQL statement, once, and streams its rows. An Unreachable carries the Outcome.
void run_sql(Session& session, const std::string& statement, std::optional<int> row_limit,
             const ResultHandlers& handlers, const Context& context);

// The values of a small query that has one text column. It takes fewer round trips than run_sql.
std::vector<std::string> fetch_lines(Session& session, const std::string& query, const Context& context);

// `text` as a Spark SQL string literal, which no variable substitution touches.
std::string sql_literal(std::string_view text);

}  // namespace sok::spark
