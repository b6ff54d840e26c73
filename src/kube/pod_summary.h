#pragma once

#include <string_view>

#include "base/json.h"

namespace sok::kube {

inline constexpr const char* kProtobufType = "application/vnd.kubernetes.protobuf";

// Reads a PodList or a Status in Kubernetes' protobuf encoding, and gives it the shape of its JSON.
// Pods keep their identity, labels, short annotations, images, requests and state. Null for any other body.
Json read_pod_summaries(std::string_view body);

}  // namespace sok::kube
