#pragma once

#include "plan/options.h"

namespace sok::plan {

// A spark-defaults.conf as server options.
struct Properties {
  ServerOptions options;
  Strings left_out;  // keys that cannot apply
};

Properties read_properties(const Path& path);

}  // namespace sok::plan
