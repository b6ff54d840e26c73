#pragma once

#include <string>

#include "base/address.h"
#include "base/files.h"
#include "base/json.h"

namespace sok::server {

// A driver pod. The UID is empty until the cluster has confirmed it.
struct Run {
  std::string namespace_name;
  std::string app_id;
  std::string driver_pod;
  std::string driver_uid;

  [[nodiscard]] Json to_json() const;
};

// The identity of one server, which no later object of the same name shares.
struct Handle {
  Run run;
  std::string service_name;
  std::string service_uid;
  std::string driver_service_uid;
  int port = 0;

  // `source` names the input in errors.
  static Handle from_json(const Json& fields, const std::string& source);
  [[nodiscard]] Json to_json() const;
  [[nodiscard]] HostPort service_address() const;
  [[nodiscard]] std::string endpoint() const;
};

std::string receipt_text(const Handle& handle);
Handle read_receipt(const Path& path);

}  // namespace sok::server
