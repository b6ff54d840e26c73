#pragma once

#include <string>

#include "plan/config.h"

// How the extension, the scripts and the executors' template reach the driver. They travel in a ConfigMap of
// the server's, or else in the pod's own spec, which makes that ten times as large.
namespace sok::plan {

// By their names in the pod's folder of files.
StringMap driver_files(const ServerConfig& config, const Json& executor);

// The fields of the ConfigMap that hold the jar and `files`.
Json extension_map_content(const StringMap& files);

// Gives the sources for that folder.
Json add_extension(const ServerConfig& config, const std::string& app_id, const StringMap& files,
                   Json& driver);

}  // namespace sok::plan
