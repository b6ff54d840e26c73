#include "server/driver_state.h"

#include <regex>

#include "kube/api.h"
#include "plan/layout.h"

namespace sok::server {

Driver driver_of(const Json& pod) {
  return {text_at(pod, "metadata/namespace"), kube::label_of(pod, plan::kAppIdLabel), kube::name_of(pod),
          kube::uid_of(pod)};
}

std::string spark_version_of(const Json& pod) {
  if (std::string label = kube::label_of(pod, "spark-version"); !label.empty()) return label;
  // Only for an image that is called spark is the tag known to be its version.
  static const std::regex kTag(R"((?:^|/)spark:(4\.\d+\.\d+))");
  const std::string image = text_at(diagnosis::spark_container(pod), "image");
  std::smatch tag;
  return std::regex_search(image, tag, kTag) ? tag.str(1) : "";
}

DriverState::DriverState(const Json& pod, std::int64_t now)
    : status(diagnosis::server_status(pod)),
      phase(text_at(pod, "status/phase")),
      reason(text_at(pod, "status/reason")),
      stop_reason(diagnosis::stop_reason(pod)),
      access(diagnosis::access_mode(pod)),
      image(text_at(diagnosis::spark_container(pod), "image")),
      spark_version(spark_version_of(pod)),
      created_at(text_at(pod, "metadata/creationTimestamp")),
      age_seconds(diagnosis::age_seconds(pod, now)) {}

}  // namespace sok::server
