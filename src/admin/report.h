#pragma once

#include "kube/api.h"

namespace sok::admin {

// The fields of the `app diagnose` document.
Json diagnose_app(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                  const Context& context);

}  // namespace sok::admin
