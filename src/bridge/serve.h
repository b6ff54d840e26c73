#pragma once

#include <optional>
#include <stop_token>

#include "base/error.h"

namespace sok::bridge {

// Serves one request of the Python package over standard input and output. Gives the code of its failure.
// A request for a tunnel lasts, and further requests then come through its `Door`.
std::optional<ErrorCode> serve(const std::stop_token& stop);

}  // namespace sok::bridge
