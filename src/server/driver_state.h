#pragma once

#include "diagnosis/pod_state.h"
#include "server/identity.h"

namespace sok::server {

Driver driver_of(const Json& pod);

// Spark labels its executors. For a driver it is empty unless the image tells.
std::string spark_version_of(const Json& pod);

// What a driver's pod says at one moment. Text that it does not have is empty.
struct DriverState {
  DriverState(const Json& pod, std::int64_t now);

  diagnosis::Status status;
  std::string phase;
  std::string reason;  // Kubernetes' own
  std::string stop_reason;
  std::string access;
  std::string image;
  std::string spark_version;
  std::string created_at;
  std::optional<std::int64_t> age_seconds;
};

}  // namespace sok::server
