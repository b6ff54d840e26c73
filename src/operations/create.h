#pragma once

#include "operations/call.h"
#include "plan/options.h"
#include "server/create.h"

namespace sok::operations {

// A server as the user describes it.
struct Description {
  Path file{};
  plan::ServerOptions options{};  // these win over the file's

  [[nodiscard]] plan::ServerOptions read() const;
};

// Checks a description as far as that needs no cluster, and gives what it sets.
plan::ServerOptions validate(const Description& description);

// The settings that `create` would use. It never connects.
plan::ServerConfig preview(Call& call, const Description& description);

struct CreateRequest {
  Description server;
  Path receipt{};  // a new file for its identity
};

struct Created {
  server::Identity server;
  bool reachable_in_cluster;
  std::string access;
};

// The server exists, and only its receipt could not be written.
struct ReceiptFailure {
  std::string reason;
};

// Returns once Kubernetes has accepted the server. A Failure carries a server::BrokenCreation or a
// ReceiptFailure.
Created create(Call& call, const CreateRequest& request);

}  // namespace sok::operations
