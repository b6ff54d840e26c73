#pragma once

#include <string>
#include <string_view>

#include "kube/config.h"

namespace sok::kube {

// The proxy for the API server by kubectl's rules, which differ from libcurl's; empty for none.
std::string proxy_for(const Config& config);

bool matches_no_proxy(const HostPort& address, std::string_view no_proxy);

}  // namespace sok::kube
