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

// A new disk belongs to root until the pod names a group for it. But the kubelet then gives that group, and
// the right to write, to every file on the pod's other volumes too.
bool disk_group_harms_no_volume(const Json& driver);
// After the patch too. It is left out unless it harms none.
void add_disk_group(const ServerConfig& config, Json& driver);

}  // namespace sok::plan
