#pragma once

#include "operations/call.h"
#include "plan/options.h"
#include "server/create.h"

namespace sok::operations {

// A server as the user describes it.
struct Description {
  Path file{};
  plan::ServerOptions options{};  // these win over the file's
  Path properties{};              // a spark-defaults.conf, which both of those win over

  [[nodiscard]] plan::ServerOptions read(server::Progress& progress) const;
};

// Puts the user's defaults.yaml below `options`, and says so. A server without a name takes none that need
// one.
plan::ServerOptions with_user_defaults(Call& call, const plan::ServerOptions& options, bool named);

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
