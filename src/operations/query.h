#pragma once

#include "operations/connect.h"
#include "spark/query.h"

namespace sok::operations {

struct QueryRequest {
  ServerChoice server;
  std::string statement;
  std::optional<int> row_limit{};
  Route route{};
};

// Runs one statement in a session of its own, and streams its rows. It resumes after an outage, and
// gives up if that outlasts the timeout. The failure then carries the spark::Outcome.
void query(Call& call, const QueryRequest& request, const spark::ResultHandlers& handlers);

}  // namespace sok::operations
