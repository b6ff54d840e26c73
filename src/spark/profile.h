#pragma once

#include <string>

#include "base/address.h"
#include "base/files.h"
#include "base/json.h"

namespace sok::spark {

inline constexpr int kDefaultPort = 15002;
inline constexpr const char* kDefaultTokenVariable = "SPARK_CONNECT_TOKEN";

// Where a Connect server is, and what to present to it.
struct Target {
  HostPort address;
  bool tls = false;
  std::string token{};
  std::string user_id{};
  StringMap headers{};

  // A proxy could reach neither this machine's loopback nor a cluster's Service.
  [[nodiscard]] bool may_use_proxy() const {
    return !is_loopback(address.host) && !address.host.ends_with(".svc");
  }
};

struct Profile {
  HostPort address;
  bool tls = true;
  bool allow_insecure = false;
  std::string token_env;
  std::string user_id;

  // Reads the token from the environment.
  [[nodiscard]] Target target() const;
  [[nodiscard]] Json to_json() const;
};

// Each field is named as in the file. `where` gives the place to blame for a key.
Profile parse_profile(const Json& fields, const std::function<std::string(const std::string&)>& where);
Profile read_profile(const Path& file, const std::string& name);

// An empty name means the default variable.
std::string read_token(const std::string& name);
std::string endpoint_url(const HostPort& address);
// The URL for PySpark, with the token and the headers in it.
std::string connection_string(const Target& target);

}  // namespace sok::spark
