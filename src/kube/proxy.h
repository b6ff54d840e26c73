#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kube/config.h"

namespace sok::kube {

// Reads a proxy's URL as kubectl does, which differs from libcurl: "host:port" means http, whose usual
// port is 80, and a password may hold a raw @.
std::optional<Proxy> parse_proxy(std::string_view url);

// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for this server, if any.
std::optional<Proxy> environment_proxy(const ServerUrl& server);

bool matches_no_proxy(const HostPort& address, std::string_view no_proxy);

}  // namespace sok::kube
