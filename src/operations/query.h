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

// Runs one statement in a session of its own, and streams its rows. The timeout covers connecting only.
void query(Call& call, const QueryRequest& request, const spark::ResultHandlers& handlers);

}  // namespace sok::operations
