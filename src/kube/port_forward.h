#pragma once

#include <string>

#include "kube/api.h"

namespace sok::kube {

struct PodPort {
  std::string namespace_name;
  std::string pod;
  std::string uid;
  int port = 0;
};

// Carries one local connection to the pod's port, over a WebSocket of its own, until either side ends
// or the context is stopped. Throws if the pod cannot be reached or no longer has that UID.
// Returns the kubelet's complaint, such as a refused connection, or nothing.
std::string forward_connection(Api& api, const PodPort& target, int local_socket, const Context& context);

}  // namespace sok::kube
