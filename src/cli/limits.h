#pragma once

#include <string>

namespace sok::cli {

// Names the limits of this process that are too low to rely on, after "; ". It is empty if there are none.
std::string low_limits();

// gRPC aborts when it cannot open a file or start a thread. Under a low limit, that becomes an error which
// says so.
void explain_aborts_under_low_limits();

}  // namespace sok::cli
