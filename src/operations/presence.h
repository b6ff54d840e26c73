#pragma once

#include <thread>

#include "spark/profile.h"

namespace sok::operations {

// For as long as it lives, the server keeps the sessions that have the same `holder` or `command` header as
// `target`, however silent they are.
std::jthread report_presence(const spark::Target& target);

// The way in for the sessions of one command: they get this machine's defaults, and the command's name.
spark::Target for_this_command(spark::Target target);

}  // namespace sok::operations
