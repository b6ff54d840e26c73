#pragma once

#include "cli/invocation.h"
#include "server/name_store.h"

namespace sok::cli {

// SERVER and --namespace.
Options server_argument();
Option python_option();
Option token_option();

struct ChosenServer {
  server::Handle handle;
  // Both are set if it was chosen by name.
  std::optional<server::NameStore> store{};
  std::optional<server::NameRecord> record{};
};

// Reads SERVER as a receipt's path or as a name, and puts the server in the document.
ChosenServer choose_server(Invocation& call);

}  // namespace sok::cli
