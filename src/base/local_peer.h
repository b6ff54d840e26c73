#pragma once

#include <sys/types.h>

#include <optional>

namespace sok {

// The owner of the other end of an IPv4 connection within this machine; nothing if that end is closed.
// Throws if the system does not tell.
std::optional<uid_t> user_at_other_end(int socket);

}  // namespace sok
