#pragma once

#include "cli/invocation.h"
#include "operations/up.h"

// The arguments that several commands share, and how they become parts of a request.
namespace sok::cli {

// --file, and a flag for each server setting.
Options server_flags();
operations::Description read_description(const Arguments& args);

// SERVER and --namespace. Reading it adds `server` to the document.
Options server_argument(operations::Purpose purpose = operations::Purpose::use);
operations::ServerWord read_server(Invocation& run);

Option python_option();
operations::Client read_client(const Arguments& args);
Option token_option();
operations::Route read_route(const Arguments& args);

}  // namespace sok::cli
