#pragma once

#include "kube/api.h"
#include "plan/config.h"
#include "server/handle.h"
#include "server/progress.h"

namespace sok::server {

// With `resume`, objects of this application ID that exist already count as made. That is sound only
// for a random ID that the caller recorded before its own earlier, broken-off attempt.
enum class Attempt { first, resume };

// Creates the driver, then what it owns. A Failure's details hold `phase`, `partial_run` and `cleanup`.
// An error after the driver's UID was confirmed rolls the driver back; an interruption never does.
Handle create_server(kube::Api& api, const plan::ServerConfig& config, const std::string& app_id,
                     const Context& context, Attempt attempt = Attempt::first);

void warn_of_credentials(const plan::ServerConfig& config, Progress& progress);

}  // namespace sok::server
