#pragma once

#include "diagnosis/pod_state.h"
#include "operations/call.h"

namespace sok::operations {

struct ListedName {
  std::string name;
  std::string namespace_name;
  std::string state;  // a server's status; or stopped, down with only its disk left, or unknown
  std::string reason{};
  std::string app_id{};
  std::optional<diagnosis::ExecutorCounts> executors{};
  std::optional<server::DiskRecord> disk{};
};

// The user's own names on this cluster, in one namespace or, if that is empty, in all.
std::vector<ListedName> list_names(Call& call, const std::string& namespace_name);

// A pod's manifest cannot follow a change of size, so this puts in what the user's own name has stored.
void correct_wanted(Call& call, const server::Driver& driver, diagnosis::ExecutorCounts& counts);

}  // namespace sok::operations
