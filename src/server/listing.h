#pragma once

#include <cmath>

#include "kube/api.h"
#include "server/driver_state.h"
#include "server/identity.h"

namespace sok::server {

// What a server's pods request, from when they have a node until they end.
struct Holdings {
  diagnosis::ExecutorCounts executors;
  double cpu = 0;
  double memory_bytes = 0;
  double gpus = 0;

  [[nodiscard]] std::int64_t memory_mib() const { return std::llround(memory_bytes / 0x1p20); }
};

struct ListedServer {
  Driver driver;
  std::string name;
  DriverState state;
  std::optional<Holdings> holdings{};
};

// Oldest first. An empty namespace means all.
std::vector<ListedServer> list_servers(kube::Api& api, const std::string& namespace_name, bool with_holdings,
                                       const Context& context);

}  // namespace sok::server
