#pragma once

#include <array>

#include "kube/api.h"
#include "server/handle.h"

namespace sok::server {

// One of the three objects that a handle records.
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

std::array<Part, 3> parts_of(const Handle& handle);

// Throws an ownership error if any of the objects exists with another UID.
Inspection inspect(kube::Api& api, const Handle& handle, const Context& context);
// Also throws unless all three exist and the driver is not being deleted.
Inspection inspect_whole(kube::Api& api, const Handle& handle, const Context& context);

// The `observation` of the status document.
Json observation_of(const Inspection& inspection, const Handle& handle, const std::string& context_name);
// The same with `executors`, which is null where pods may not be listed.
Json observe_server(kube::Api& api, const Handle& handle, const Context& context);

// The one driver pod with this application ID.
Json find_driver(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                 const Context& context);
// The handle of a server whose receipt is lost.
Handle recover_handle(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                      const Context& context);

}  // namespace sok::server
