#include "operations/query.h"

namespace sok::operations {

void query(Call& call, const QueryRequest& request, const spark::ResultHandlers& handlers) {
  if (trim(request.statement).empty()) fail_usage("the query is empty");
  if (!is_utf8(request.statement)) fail_usage("the query is not UTF-8 text");
  const Connection connection =
      connect(call, {.server = request.server, .route = request.route, .proof = server::Proof::identity});
  spark::Session session(connection.link->target());
  spark::run_sql(session, request.statement, request.row_limit, handlers, Context(call.stop));
}

}  // namespace sok::operations
