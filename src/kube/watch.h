#pragma once

#include <functional>
#include <vector>

#include "kube/api.h"

namespace sok::kube {

struct WatchHandlers {
  // The whole set, at the start and whenever the watch had to begin again.
  std::function<void(std::vector<Json>)> on_list;
  std::function<void(const Json& object, bool deleted)> on_change;
  // An outage; the watch carries on.
  std::function<void(const Error&)> on_outage;
};

// Follows a set of objects until the context ends or the list is refused, and throws that.
// Where watching is forbidden, it polls.
[[noreturn]] void follow(Api& api, const Collection& collection, const Selector& selector,
                         const WatchHandlers& handlers, const Context& context);

// The same for one object. It needs only the permission to get it.
[[noreturn]] void follow_one(Api& api, const Collection& collection, const std::string& name,
                             const WatchHandlers& handlers, const Context& context);

}  // namespace sok::kube
