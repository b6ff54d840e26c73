#pragma once

#include <variant>

#include "operations/call.h"

namespace sok::operations {

// A receipt's path, one of the user's names, or an application ID.
struct ServerWord {
  std::string word;
  std::string namespace_name{};
};
using ServerChoice = std::variant<server::Identity, ServerWord>;

// An application ID finds its server by label, which is no proof of ownership. A name that was attached may
// be someone else's.
enum class Purpose { use, deletion, forced_deletion };

server::Identity locate(Call& call, const ServerChoice& choice, Purpose purpose = Purpose::use);

[[noreturn]] void refuse_to_delete_by_id(Call& call, const std::string& app_id);
void check_may_delete(const server::NameStore& store, const server::NameRecord& record, bool force);

}  // namespace sok::operations
