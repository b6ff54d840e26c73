#pragma once

#include "plan/config.h"

// The parts of the driver's pod that say where data, table names and jars are.
namespace sok::plan {

// Before the user's patch. Gives the files that the pod must also get.
Json add_disk_and_jars(const ServerConfig& config, Json& driver);

// Those whose content is no longer what the driver was started with.
Strings changed_jars(const Strings& jars, const Json& driver);

// After the patch, since a patch may mount shared volumes.
void add_guard_and_catalog(const ServerConfig& config, Json& driver, const Json& executor);

}  // namespace sok::plan
