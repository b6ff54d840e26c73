#pragma once

#include "cli/invocation.h"
#include "plan/options.h"

namespace sok::cli {

// --file, and a flag for each server setting.
Options server_flags();

// The server file's options, under the flags'.
plan::ServerOptions read_server_options(const Arguments& args);

// The same with defaults, checked before the cluster's configuration is read.
plan::ServerConfig read_server_config(Invocation& call);

}  // namespace sok::cli
