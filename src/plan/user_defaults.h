#pragma once

#include <functional>

#include "plan/options.h"

namespace sok::plan {

// The options that the user's own defaults.yaml gives new servers in one context.
struct UserDefaults {
  Path file;
  ServerOptions options{};
};

// The context is asked for only if the file has a part for any.
UserDefaults read_user_defaults(const std::function<std::string()>& context_name);

}  // namespace sok::plan
