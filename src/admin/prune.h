#pragma once

#include "kube/api.h"
#include "server/driver_state.h"

namespace sok::admin {

struct PruneRequest {
  std::string namespace_name;
  std::int64_t older_than = 0;  // seconds since creation
  bool include_active = false;
  bool remove = false;
};

struct PruneReport {
  struct Item {
    server::Driver driver;
    server::DriverState state;
    std::string action = "would_delete";  // or deletion_requested, absent, replaced, failed
    std::string error{};
  };

  std::map<std::string, int> excluded = {
      {"active", 0}, {"deleting", 0}, {"too_recent", 0}, {"unrecognized", 0}};
  std::vector<Item> items{};
};

// A deletion that fails is noted in its item. A Failure among the deletions carries the PruneReport.
PruneReport prune(kube::Api& api, const PruneRequest& request, const Context& context);

}  // namespace sok::admin
