#pragma once

#include <thread>

#include "operations/call.h"

namespace sok::operations {

// Has nodes found for the executors, and the image pulled there, while the driver still waits for its own.
// The pods that do so end as soon as they have the image. The driver deletes them before it asks for
// executors, and the result's end deletes any that are left.
std::jthread give_executors_a_head_start(Call& call, const plan::ServerConfig& config,
                                         const server::Driver& driver);

}  // namespace sok::operations
