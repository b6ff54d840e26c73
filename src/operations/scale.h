#pragma once

#include "operations/connect.h"

namespace sok::operations {

struct ScaleRequest {
  ServerChoice server;
  plan::ServerOptions size;  // executors alone for a fixed number, else its bounds
  Route route{};
};

struct Size {
  std::int64_t least;
  std::int64_t most;
  bool running = true;  // false if it was only stored, for a stopped name

  // Such as "3 executors" or "0 to 4 executors, by the load".
  [[nodiscard]] std::string text() const;
};

// Returns once the driver has taken the new size, which a name then keeps. Sessions and queries go on.
Size scale(Call& call, const ScaleRequest& request);

// For `up`: gives `stored` with the new size. A server that is not the user's own has nothing stored.
plan::ServerOptions scale_connected(Call& call, const Connection& connection,
                                    const std::optional<plan::ServerOptions>& stored,
                                    const plan::ServerOptions& size);

}  // namespace sok::operations
