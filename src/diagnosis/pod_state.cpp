#include "diagnosis/pod_state.h"

#include "base/times.h"
#include "kube/api.h"
#include "plan/layout.h"

namespace sok::diagnosis {

const Json& spark_container(const Json& pod) {
  const Json& containers = at(pod, "spec/containers");
  for (const char* name : {plan::kDriverContainer, plan::kExecutorContainer}) {
    if (const Json& found = find_by(containers, "name", name); !found.is_null()) return found;
  }
  return containers.empty() ? containers : containers.front();
}

const Json& spark_container_status(const Json& pod) {
  return find_by(at(pod, "status/containerStatuses"), "name", member(spark_container(pod), "name"));
}

bool is_running(const Json& pod) {
  return !at(spark_container_status(pod), "state/running").is_null() && !has_stopped(pod);
}

bool has_stopped(const Json& pod) {
  const Json& phase = at(pod, "status/phase");
  return phase == "Failed" || phase == "Succeeded" ||
         !at(spark_container_status(pod), "state/terminated").is_null();
}

std::string disruption(const Json& pod) {
  const Json& condition = find_by(at(pod, "status/conditions"), "type", "DisruptionTarget");
  if (member(condition, "status") != "True" || !(kube::is_deleting(pod) || has_stopped(pod))) return "";
  return text_at(condition, "reason") + ": " + text_at(condition, "message");
}

bool stopped_idle(const Json& pod) {
  return trim(text_at(spark_container_status(pod), "state/terminated/message")) == "idle";
}

// The kubelet always gives a reason for "not ready". The node controller, which steps in, gives none.
bool is_on_lost_node(const Json& pod) {
  const Json& ready = find_by(at(pod, "status/conditions"), "type", "Ready");
  return member(ready, "status") == "False" && text_at(ready, "reason").empty() && is_running(pod);
}

std::string server_status(const Json& driver) {
  if (kube::is_deleting(driver)) return "deleting";
  if (has_stopped(driver)) return "terminated";
  const std::string phase = text_at(driver, "status/phase");
  if (phase == "Running" && !is_on_lost_node(driver)) return "running";
  return phase == "Pending" ? "starting" : "unknown";
}

std::string stop_reason(const Json& pod) {
  if (!has_stopped(pod)) return "";
  if (stopped_idle(pod)) return "idle";
  if (std::string reason = text_at(pod, "status/reason"); !reason.empty()) return reason;
  const Json& end = at(spark_container_status(pod), "state/terminated");
  if (end.is_null()) return text_at(pod, "status/phase");
  return member(end, "reason") == "OOMKilled" ? "OOMKilled" : "exit code " + text_at(end, "exitCode");
}

std::string end_of(const Json& pod) {
  if (!disruption(pod).empty()) return "Evicted";
  return kube::is_deleting(pod) ? "deleted" : stop_reason(pod);
}

std::string access_mode(const Json& driver) {
  const std::string mode = kube::annotation_of(driver, plan::kAccessAnnotation);
  return mode.empty() ? "open" : mode;  // as the Python tool's servers are
}

std::optional<std::int64_t> age_seconds(const Json& pod, std::int64_t now) {
  const auto created = parse_rfc3339(text_at(pod, "metadata/creationTimestamp"));
  if (!created) return std::nullopt;
  return std::max<std::int64_t>(0, now - *created);
}

ExecutorCounts::ExecutorCounts(const Json& driver, const std::vector<Json>& executors)
    : wanted(parse_integer(kube::annotation_of(driver, plan::kExecutorsAnnotation))) {
  for (const Json& executor : executors) add(executor);
}

void ExecutorCounts::add(const Json& executor) {
  if (!kube::is_deleting(executor) && !has_stopped(executor)) ++(is_running(executor) ? running : pending);
}

Json ExecutorCounts::to_json() const {
  return {{"wanted", wanted ? Json(*wanted) : Json()}, {"running", running}, {"pending", pending}};
}

}  // namespace sok::diagnosis
