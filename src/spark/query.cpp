#include "spark/query.h"

#include "base/text.h"
#include "connect.pb.h"
#include "spark/cell_text.h"

namespace sok::spark {
namespace {

void run_plan(Session& session, const wire::Plan& plan, const ResultHandlers& handlers,
              const Context& context, wire::Relation* command_result = nullptr) {
  session.execute(plan, context, [&](const wire::ExecuteResponse& response) {
    if (response.has_batch() && command_result == nullptr &&
        std::cmp_not_equal(read_text_rows(response.batch().data(), handlers.on_row),
                           response.batch().row_count())) {
      fail(ErrorCode::operation, "a batch of the result does not hold the rows that the server announced");
    }
    if (response.has_sql_result() && command_result != nullptr)
      *command_result = response.sql_result().relation();
    if (response.has_progress() && handlers.on_progress) {
      std::int64_t completed = 0;
      std::int64_t tasks = 0;
      for (const auto& stage : response.progress().stages()) {
        completed += stage.completed_tasks();
        tasks += stage.tasks();
      }
      handlers.on_progress(completed, tasks);
    }
  });
}

void ask_for_plain_batches(Session& session, const Context& context) {
  session.configure({{"spark.sql.execution.arrow.useLargeVarTypes", "false"},
                     {"spark.sql.execution.arrow.compression.codec", "none"},
                     {"spark.connect.progress.reportInterval", "500ms"}},
                    context);
}

void stream_result(Session& session, const wire::Plan& result, std::optional<int> row_limit,
                   const ResultHandlers& handlers, const Context& context) {
  wire::Plan as_text;
  wire::Relation* relation = as_text.mutable_root();
  if (row_limit) {
    relation->mutable_limit()->set_rows(*row_limit);
    relation = relation->mutable_limit()->mutable_input();
  }
  // Columns are renamed by position, so names may repeat or hold any character.
  wire::Relation::Rename* renamed = relation->mutable_project()->mutable_input()->mutable_rename();
  *renamed->mutable_input() = result.root();
  std::vector<Column> columns;
  const wire::DataType schema = session.schema(result, context);
  for (const auto& field : schema.record().fields()) {
    const std::string name = fmt::format("c{}", columns.size());
    const Rendering rendering = render(field.type(), name);
    renamed->add_names(name);
    relation->mutable_project()->add_expressions()->mutable_text()->set_query(rendering.expression + " AS " +
                                                                              name);
    columns.push_back({field.name(), rendering.kind});
  }
  handlers.on_columns(columns);
  if (columns.empty()) return;
  ResultHandlers checked = handlers;
  checked.on_row = [&](const Row& row) {
    if (row.size() != columns.size())
      fail(ErrorCode::operation, "the result's columns do not match its schema");
    handlers.on_row(row);
  };
  run_plan(session, as_text, checked, context);
}

}  // namespace

void run_sql(Session& session, const std::string& statement, std::optional<int> row_limit,
             const ResultHandlers& handlers, const Context& context) {
  // A command runs here and comes back as its result; a query comes back unevaluated.
  wire::Plan command;
  command.mutable_command()->mutable_sql()->mutable_input()->mutable_sql()->set_query(statement);
  wire::Plan result;
  Outcome outcome = Outcome::not_sent;
  try {
    ask_for_plain_batches(session, context);
    outcome = Outcome::unknown;
    run_plan(session, command, handlers, context, result.mutable_root());
    outcome = Outcome::rows_missing;
    stream_result(session, result, row_limit, handlers, context);
  } catch (Unreachable& lost) {
    lost.attach(outcome);
    throw;
  }
}

std::vector<std::string> fetch_lines(Session& session, const std::string& query, const Context& context) {
  ask_for_plain_batches(session, context);
  wire::Plan plan;
  plan.mutable_root()->mutable_sql()->set_query(query);
  std::vector<std::string> lines;
  run_plan(session, plan, {{}, [&](const Row& row) { lines.emplace_back(row[0].value_or("")); }, {}},
           context);
  return lines;
}

std::string sql_literal(std::string_view text) {
  return "'" + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"), "${", "$\\{") + "'";
}

}  // namespace sok::spark
