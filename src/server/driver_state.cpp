#include "server/driver_state.h"

#include "kube/api.h"
#include "plan/layout.h"

namespace sok::server {

Driver driver_of(const Json& pod) {
  return {text_at(pod, "metadata/namespace"), kube::label_of(pod, plan::kAppIdLabel), kube::name_of(pod),
          kube::uid_of(pod)};
}

DriverState::DriverState(const Json& pod, std::int64_t now)
    : status(diagnosis::server_status(pod)),
      phase(text_at(pod, "status/phase")),
      reason(text_at(pod, "status/reason")),
      stop_reason(diagnosis::stop_reason(pod)),
      access(diagnosis::access_mode(pod)),
      image(text_at(diagnosis::spark_container(pod), "image")),
      spark_version(kube::label_of(pod, "spark-version")),
      created_at(text_at(pod, "metadata/creationTimestamp")),
      age_seconds(diagnosis::age_seconds(pod, now)) {}

}  // namespace sok::server
