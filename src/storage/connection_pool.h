#pragma once

#include "storage/connection.h"

// Idle connections for the whole process, since each new one costs a tunnel a TLS handshake and a WebSocket.
namespace sok::storage {

// A connection whose secret the server has accepted.
struct Admitted {
  Connection connection;
  Facts facts;
};

// One that was alive a moment ago, or nothing.
std::optional<Admitted> take_idle(const Access& access, const Context& context);

// All of its requests must have been answered.
void keep_idle(const Access& access, Admitted admitted);

}  // namespace sok::storage
