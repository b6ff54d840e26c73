#pragma once

#include <string>

#include "plan/config.h"

namespace sok::plan {

// The labels that the driver and its Services share.
Json server_labels(const ServerConfig& config, const std::string& app_id);

// What Spark starts each executor's pod from.
Json executor_template(const ServerConfig& config, const std::string& app_id);

// Executor tolerations put the template in a ConfigMap of its own. Otherwise it travels with the extension.
inline bool uses_template_map(const ServerConfig& config) { return !config.executor.tolerations.empty(); }

Json driver_pod(const ServerConfig& config, const std::string& app_id, const Json& executor);

}  // namespace sok::plan
