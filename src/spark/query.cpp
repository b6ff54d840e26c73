#include "spark/query.h"

#include "base/text.h"
#include "connect.pb.h"

namespace sok::spark {
namespace {

// With the offset, since the reader need not know the session's time zone.
constexpr std::string_view kTimestampPattern = "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX";

struct Rendering {
  std::string expression;
  CellKind kind;
};

Rendering render(const wire::DataType& type, const std::string& column) {
  using Type = wire::DataType;
  const std::string cast = fmt::format("CAST({} AS STRING)", column);
  switch (type.kind_case()) {
    case Type::kInt8:
    case Type::kInt16:
    case Type::kInt32:
    case Type::kInt64:
    case Type::kFloat32:
    case Type::kFloat64:
    case Type::kDecimal:
      return {cast, CellKind::number};
    case Type::kBoolean:
      return {cast, CellKind::json};
    case Type::kBinary:
      return {fmt::format("replace(base64({}), '\\r\\n', '')", column), CellKind::text};
    case Type::kTimestamp:
      return {fmt::format("date_format({}, {})", column, sql_literal(kTimestampPattern)), CellKind::text};
    case Type::kArray:
    case Type::kRecord:
    case Type::kMap:
    case Type::kVariant:
      return {fmt::format("to_json({}, map('ignoreNullFields', 'false', 'timestampFormat', {}, "
                          "'timestampNTZFormat', {}))",
                          column, sql_literal(kTimestampPattern), sql_literal("yyyy-MM-dd HH:mm:ss.SSSSSS")),
              CellKind::json};
    default:
      return {cast, CellKind::text};
  }
}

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

}  // namespace

void run_sql(Session& session, const std::string& statement, std::optional<int> row_limit,
             const ResultHandlers& handlers, const Context& context) {
  ask_for_plain_batches(session, context);
  // A command runs here and comes back as its result; a query comes back unevaluated.
  wire::Plan command;
  command.mutable_command()->mutable_sql()->mutable_input()->mutable_sql()->set_query(statement);
  wire::Plan result;
  run_plan(session, command, handlers, context, result.mutable_root());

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
