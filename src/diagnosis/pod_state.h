#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

// What a Spark pod's status says, in the product's words.
namespace sok::diagnosis {

// A mesh may put its sidecar first, so this goes by name before position.
const Json& spark_container(const Json& pod);
const Json& spark_container_status(const Json& pod);

bool is_running(const Json& pod);
// Also true when Spark has exited and only a sidecar keeps the pod up.
bool has_stopped(const Json& pod);
// Why the cluster is removing the pod, as in a drain or a preemption; empty if it is not.
std::string disruption(const Json& pod);
bool stopped_idle(const Json& pod);
// The rest of such a pod's status is only the last that its node reported.
bool is_on_lost_node(const Json& pod);

// starting, running, terminated, deleting or unknown.
std::string server_status(const Json& driver);
// Such as "idle", "DeadlineExceeded" or "exit code 1"; empty while it has not stopped.
std::string stop_reason(const Json& pod);
// For a pod that is ending or has ended: "Evicted", "deleted", or its stop_reason. Otherwise empty.
std::string end_of(const Json& pod);
// tunnel, token or open.
std::string access_mode(const Json& driver);
std::optional<std::int64_t> age_seconds(const Json& pod, std::int64_t now);

struct ExecutorCounts {
  std::optional<std::int64_t> wanted;  // the least, where the server scales
  std::int64_t running = 0;
  std::int64_t pending = 0;

  explicit ExecutorCounts(const Json& driver, const std::vector<Json>& executors = {});
  void add(const Json& executor);
  [[nodiscard]] Json to_json() const;
};

}  // namespace sok::diagnosis
