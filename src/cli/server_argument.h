#pragma once

#include "cli/invocation.h"
#include "server/name_store.h"

namespace sok::cli {

// An application ID finds its server by label, which is no proof of ownership.
enum class Purpose { use, deletion };

// SERVER and --namespace.
Options server_argument(Purpose purpose = Purpose::use);
Option python_option();
Option token_option();

struct ChosenServer {
  server::Handle handle;
  // Both are set if it was chosen by name.
  std::optional<server::NameStore> store{};
  std::optional<server::NameRecord> record{};
};

// Reads SERVER as a receipt's path, a name or an application ID, and puts the server in the document.
ChosenServer choose_server(Invocation& call, Purpose purpose = Purpose::use);

[[noreturn]] void refuse_to_delete_by_id(const Invocation& call, const std::string& app_id);

}  // namespace sok::cli
