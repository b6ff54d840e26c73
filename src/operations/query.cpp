#include "operations/query.h"

#include "diagnosis/query_failure.h"

namespace sok::operations {
namespace {

// As long as PySpark keeps trying.
constexpr Millis kOutageLimit = 10min;

const char* describe(spark::Outcome outcome) {
  if (outcome == spark::Outcome::not_sent) return "The statement was not sent.";
  if (outcome == spark::Outcome::rows_missing)
    return "Any change that the statement makes is done, but its result is incomplete.";
  return "The outcome is unknown: the statement may have run, or may still be running. Check before you "
         "repeat it.";
}

}  // namespace

void query(Call& call, const QueryRequest& request, const spark::ResultHandlers& handlers) {
  if (trim(request.statement).empty()) fail_usage("the query is empty");
  if (!is_utf8(request.statement)) fail_usage("the query is not UTF-8 text");
  const Connection connection =
      connect(call, {.server = request.server, .route = request.route, .proof = server::Proof::identity});
  const Context context(call.stop);
  spark::Session session(connection.link->target(), spark::Patience{call.timeout.value_or(kOutageLimit), [&] {
                                                                      check_still_there(call, connection);
                                                                    }});
  try {
    spark::run_sql(session, request.statement, request.row_limit, handlers, context);
  } catch (spark::SparkError& error) {
    error.reword(diagnosis::explain_query_failure(error.what()));
    throw;
  } catch (spark::Unreachable& lost) {
    lost.reword(phrase("{}\n{}", lost.message, describe(*lost.find<spark::Outcome>())));
    throw;
  }
}

}  // namespace sok::operations
