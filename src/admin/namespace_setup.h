#pragma once

#include "kube/api.h"

namespace sok::admin {

struct SetupRequest {
  std::string namespace_name;
  std::string service_account;
  Strings users;
  Strings groups;
};

std::vector<Json> setup_manifests(const SetupRequest& request);

// Creates what is missing, and changes nothing that exists. Refuses, before it creates anything, a
// Role or RoleBinding of the same name that grants something else. Adds {kind, name, action} to
// `items` for each object, so that a failure leaves an account of what was made.
void set_up_namespace(kube::Api& api, const SetupRequest& request, Json& items, const Context& context);

}  // namespace sok::admin
