#pragma once

#include "plan/config.h"

namespace sok::plan {

// The path of a location in a pod's own file system; empty if it is on another.
std::string path_in_pod(const std::string& location);

// Refuses the settings whose paths were meant for the user's machine, and would end the driver.
void check_paths_in_settings(const ServerConfig& config, const Json& driver);

}  // namespace sok::plan
