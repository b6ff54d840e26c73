#pragma once

#include "kube/api.h"

namespace sok::server {

// The `items` of the list document, oldest first. An empty namespace means all. With `wide`, each
// item also has `executors` and `resources`, which is what its pods request.
Json list_servers(kube::Api& api, const std::string& namespace_name, bool wide, const Context& context);

}  // namespace sok::server
