#pragma once

#include "cli/commands/server_flags.h"

// What `up`, `run` and `down` share.
namespace sok::cli {

Option name_argument();
std::optional<std::string> read_name(const Arguments& args);

Options up_flags();
operations::UpRequest read_up_request(const Arguments& args);
// Also fills the document.
operations::Connection bring_up(Invocation& run, const operations::UpRequest& request);

// The command that ends the user's part in the server, with a few words before it.
std::string how_to_leave(const Invocation& run);

}  // namespace sok::cli
