#include "admin/prune.h"

#include "base/times.h"
#include "diagnosis/pod_state.h"
#include "plan/layout.h"

namespace sok::admin {
namespace {

// Why a driver is left alone; null if it is selected.
const char* exclusion(const Json& pod, const PruneRequest& request, std::optional<std::int64_t> age) {
  if (kube::name_of(pod) != plan::driver_pod_name(kube::label_of(pod, plan::kAppIdLabel)))
    return "unrecognized";
  if (kube::is_deleting(pod)) return "deleting";
  if (!diagnosis::has_stopped(pod) && !request.include_active) return "active";
  return age.value_or(0) < request.older_than ? "too_recent" : nullptr;
}

const char* action_name(kube::Deletion deletion) {
  if (deletion == kube::Deletion::requested) return "deletion_requested";
  return deletion == kube::Deletion::absent ? "absent" : "replaced";
}

}  // namespace

bool prune(kube::Api& api, const PruneRequest& request, Json& report, const Context& context) {
  report["dry_run"] = !request.remove;
  report["criteria"] = {{"older_than_seconds", request.older_than},
                        {"include_active", request.include_active}};
  std::map<std::string, int> excluded = {
      {"active", 0}, {"deleting", 0}, {"too_recent", 0}, {"unrecognized", 0}};
  Json items = Json::array();
  const kube::Collection pods = kube::pods(request.namespace_name);
  api.list(pods, {.labels = "spark-role=driver"}, context, [&](Json&& pod) {
    const auto age = diagnosis::age_seconds(pod, unix_now());
    if (const char* why = exclusion(pod, request, age)) {
      ++excluded[why];
      return;
    }
    items.push_back({{"app_id", kube::label_of(pod, plan::kAppIdLabel)},
                     {"driver_pod", kube::name_of(pod)},
                     {"driver_uid", kube::uid_of(pod)},
                     {"phase", at(pod, "status/phase")},
                     {"reason", text_or_null(diagnosis::stop_reason(pod))},
                     {"created_at", at(pod, "metadata/creationTimestamp")},
                     {"age_seconds", age.value_or(0)},
                     {"error", nullptr},
                     {"action", "would_delete"}});
  });
  report["excluded"] = excluded;
  report["items"] = std::move(items);
  if (!request.remove) return true;

  bool succeeded = true;
  for (Json& item : report["items"]) {
    try {
      item["action"] =
          action_name(api.remove(pods, text_at(item, "driver_pod"), text_at(item, "driver_uid"), context));
    } catch (const Failure& failure) {
      item["action"] = "failed";
      item["error"] = failure.what();
      succeeded = false;
      context.check("deleting " + text_at(item, "driver_pod"));
    }
  }
  return succeeded;
}

}  // namespace sok::admin
