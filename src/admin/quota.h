#pragma once

#include <map>
#include <string>

#include "base/json.h"
#include "base/text.h"

namespace sok::admin {

// Amounts under the names that a ResourceQuota uses.
using Usage = std::map<std::string, double>;

void add_usage(Usage& usage, const Json& object, double count);

// One line for each resource of which `quota` has less left than `needed`.
Strings shortfalls(const Json& quota, const Usage& needed);

}  // namespace sok::admin
