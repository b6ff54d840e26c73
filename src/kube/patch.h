#pragma once

#include "base/json.h"

namespace sok::kube {

// Applies a strategic merge patch to a pod: mappings merge, null deletes, and the lists that kubectl
// merges by a key (containers, volumes, variables, mounts, ports) do so here. Other lists are replaced.
Json patch_pod(const Json& pod, const Json& patch);

}  // namespace sok::kube
