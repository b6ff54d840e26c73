#pragma once

#include "plan/config.h"

namespace sok::plan {

inline std::string history_pod_name(const std::string& claim) { return claim + "-history"; }

// Spark's history server for the event logs on `config.disk_claim`. `node` is where a driver has that disk
// now.
Json history_pod(const ServerConfig& config, const std::string& node);

}  // namespace sok::plan
