#pragma once

#include "diagnosis/finding.h"
#include "kube/api.h"
#include "plan/config.h"

namespace sok::admin {

struct Check {
  enum Status { ok, warning, failed, not_checked } status;
  Message detail;
  std::optional<diagnosis::Finding> finding{};
  std::string name{};
};
const char* name_of(Check::Status status);

// Whether this server could be created and would get its executors. It creates nothing.
std::vector<Check> examine(kube::Api& api, const plan::ServerConfig& config, const Context& context);

}  // namespace sok::admin
