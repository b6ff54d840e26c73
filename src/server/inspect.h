#pragma once

#include <array>

#include "kube/api.h"
#include "server/driver_state.h"
#include "server/identity.h"

namespace sok::server {

// One of the three objects that an identity records.
struct Part {
  const char* role;  // driver, driver_service or connect_service
  const char* kind;
  kube::Collection collection;
  std::string name;
  std::string uid;
  Json object{};  // null if it does not exist
};

struct Inspection {
  std::array<Part, 3> parts;

  [[nodiscard]] const Json& driver() const { return parts[0].object; }
  [[nodiscard]] Strings missing() const;
};

std::array<Part, 3> parts_of(const Identity& server);

// Throws an ownership error if any of the objects exists with another UID.
Inspection inspect(kube::Api& api, const Identity& server, const Context& context);
// Also throws unless all three exist and the driver is not being deleted.
Inspection inspect_whole(kube::Api& api, const Identity& server, const Context& context);

struct Observation {
  diagnosis::Status status = diagnosis::Status::missing;
  Message message{};
  Strings missing{};
  std::string endpoint{};
  std::optional<DriverState> driver{};
  // Nothing where pods may not be listed, or were not.
  std::optional<diagnosis::ExecutorCounts> executors{};
};

Observation observation_of(const Inspection& inspection, const Identity& server,
                           const std::string& context_name);

// The one driver pod with this application ID.
Json find_driver(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                 const Context& context);
// The identity of a server whose receipt is lost.
Identity recover_identity(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                          const Context& context);

}  // namespace sok::server
