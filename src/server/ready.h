#pragma once

#include "server/inspect.h"
#include "server/link.h"
#include "server/probe.h"
#include "server/progress.h"

namespace sok::server {

struct Readiness {
  Runtime runtime;
  Json observation;  // as in the status document, with status "ready"
};

// Waits for the proof through `link`, then checks the identities again. Findings are reported as they
// arise; one that cannot heal ends the wait. A Failure's details hold `findings`.
Readiness wait_until_ready(kube::Api& api, const Handle& handle, const Inspection& before, Link& link,
                           Proof proof, Progress& progress, const Context& context);

// Returns when the server has stopped or is deleted: "deleted", "idle", or why it failed.
std::string wait_until_stopped(kube::Api& api, const Handle& handle, const Json& driver,
                               const Context& context);

}  // namespace sok::server
