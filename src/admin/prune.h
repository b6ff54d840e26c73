#pragma once

#include "kube/api.h"

namespace sok::admin {

struct PruneRequest {
  std::string namespace_name;
  std::int64_t older_than = 0;  // seconds since creation
  bool include_active = false;
  bool remove = false;
};

// Adds `dry_run`, `criteria`, `excluded` and `items` to `report` as it goes. False if any deletion failed.
bool prune(kube::Api& api, const PruneRequest& request, Json& report, const Context& context);

}  // namespace sok::admin
