#pragma once

#include <string_view>

#include "base/json.h"
#include "base/message.h"

namespace sok::plan {

// Applies a user's patch, if there is one. Refuses, in the name of `flag`, one that would break the
// server's identity, ownership, ports or access mode.
Json apply_pod_patch(const Json& pod, const Json& patch, const OptionName& option);

}  // namespace sok::plan
