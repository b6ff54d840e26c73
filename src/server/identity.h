#pragma once

#include <string>

#include "base/address.h"
#include "base/files.h"
#include "base/json.h"

namespace sok::server {

// A driver pod. The UID is empty until the cluster has confirmed it.
struct Driver {
  std::string namespace_name;
  std::string app_id;
  std::string pod;
  std::string uid;

  [[nodiscard]] Json to_json() const;
};

// What tells one server from any later one of the same name. A receipt is a file that holds it.
struct Identity {
  Driver driver;
  std::string service_name;
  std::string service_uid;
  std::string driver_service_uid;
  int port = 0;

  // `source` names the input in errors.
  static Identity from_json(const Json& fields, const std::string& source);
  [[nodiscard]] Json to_json() const;
  [[nodiscard]] HostPort service_address() const;
  [[nodiscard]] std::string endpoint() const;
};

std::string receipt_text(const Identity& server);
Identity read_receipt(const Path& path);

}  // namespace sok::server
