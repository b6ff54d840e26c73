#pragma once

#include "kube/api.h"
#include "server/identity.h"

namespace sok::server {

struct Deletion {
  struct Object {
    std::string kind;
    std::string name;
    std::string uid;
  };

  // The last two come only with a Failure.
  enum Status { requested, absent, failed, unknown } status = absent;
  std::string message{};
  std::vector<Object> objects{};  // those whose deletion was requested
  std::string kept_disk{};        // the claim that the name still has
  bool gone = false;              // it was seen to be
  Message aftermath{};            // what became of the name

  [[nodiscard]] Message summary() const {
    return aftermath.empty() ? Message(message) : phrase("{}. {}", message, aftermath);
  }
};

// Verifies every identity, and only then deletes each object on the condition of its UID. A Failure carries
// the Deletion, once a request for it may have been sent.
Deletion delete_server(kube::Api& api, const Identity& server, const Context& context);

// Deletes this very pod, and so what it owns.
Deletion delete_driver(kube::Api& api, const Json& driver, const Context& context);

// False only if it is certain that the request which ended in `failure` changed nothing.
bool may_have_acted(const Failure& failure);

// Waits until the driver and all that it owned are gone, as far as the caller may look. For a driver with no
// UID, it waits for what a pod of that name has left behind. A Failure carries the Deletion.
Deletion wait_until_gone(kube::Api& api, const Driver& driver, Deletion deletion, const Context& context);

}  // namespace sok::server
