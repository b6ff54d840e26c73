#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/json.h"
#include "base/text.h"

namespace sok::kube {
class Api;
struct Selector;
}  // namespace sok::kube

namespace sok::diagnosis {

inline constexpr std::size_t kLogTailLines = 600;

struct Evidence {
  Json driver;
  std::vector<Json> executors{};
  // Executors that were seen to fail, and that Spark has deleted since.
  std::vector<Json> lost_executors{};
  std::vector<Json> events{};
  Strings driver_log{};
  // Why each source that is missing could not be read.
  StringMap unreadable{};
  std::int64_t now = 0;
};

kube::Selector executors_of(const std::string& app_id);

// Both note a source that they cannot read, and go on.
void read_executors(kube::Api& api, Evidence& evidence, const Context& context);
void read_events_and_log(kube::Api& api, Evidence& evidence, const Context& context);

}  // namespace sok::diagnosis
