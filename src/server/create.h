#pragma once

#include "kube/api.h"
#include "plan/config.h"
#include "server/identity.h"
#include "server/progress.h"

namespace sok::server {

// With `resume`, objects of this application ID that exist already count as made. That is sound only
// for a random ID that the caller recorded before its own earlier, broken-off attempt.
enum class Attempt { first, resume };

// What became of a half-made server.
struct Cleanup {
  enum Status { requested, failed, unknown, not_attempted } status = not_attempted;
  std::string reason = "nothing was created";
};
const char* name_of(Cleanup::Status status);

struct BrokenCreation {
  std::string phase = "prepare";
  std::optional<Driver> driver{};  // nothing if it is certain that none was made
  Cleanup cleanup{};
};

// Creates the driver, then what it owns. A Failure carries a BrokenCreation, and perhaps Findings.
// An error after the driver's UID was confirmed rolls the driver back; an interruption never does.
Identity create_server(kube::Api& api, const plan::ServerConfig& config, const std::string& app_id,
                       const Context& context, Attempt attempt = Attempt::first);

// Of literal credentials, and of packages that do not fit.
void warn_of_options(const plan::ServerConfig& config, Progress& progress);

}  // namespace sok::server
