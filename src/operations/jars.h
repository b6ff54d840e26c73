#pragma once

#include <thread>

#include "base/address.h"
#include "server/progress.h"

namespace sok::operations {

// Sends the user's jars to a driver that waits for them, in a thread of its own, for as long as the result
// lives.
std::jthread deliver_jars(const HostPort& driver_port, const Strings& jars, server::Progress& progress);

}  // namespace sok::operations
