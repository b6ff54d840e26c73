#pragma once

#include <functional>
#include <string>

#include "kube/api.h"

namespace sok::kube {

struct LogQuery {
  std::string container;
  std::optional<std::int64_t> tail_lines{};
  bool follow = false;
};

// Calls `on_line` with each line of a pod's log, without its newline.
void read_log(Api& api, const Json& pod, const LogQuery& query, const Context& context,
              const std::function<void(std::string_view)>& on_line);

}  // namespace sok::kube
