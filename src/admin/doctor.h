#pragma once

#include "kube/api.h"
#include "plan/config.h"

namespace sok::admin {

// Whether this server could be created and would get its executors. It creates nothing.
// Gives a list of {name, status, detail, finding}; status is ok, warning, failed or not_checked.
Json examine(kube::Api& api, const plan::ServerConfig& config, const Context& context);

}  // namespace sok::admin
