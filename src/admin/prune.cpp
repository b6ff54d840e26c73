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

PruneReport prune(kube::Api& api, const PruneRequest& request, const Context& context) {
  PruneReport report;
  const kube::Collection pods = kube::pods(request.namespace_name);
  api.list(pods, {.labels = "spark-role=driver"}, context, [&](Json&& pod) {
    const server::DriverState state(pod, unix_now());
    if (const char* why = exclusion(pod, request, state.age_seconds)) {
      ++report.excluded[why];
    } else {
      report.items.push_back({server::driver_of(pod), state});
    }
  });
  if (!request.remove) return report;

  for (PruneReport::Item& item : report.items) {
    try {
      item.action = action_name(api.remove(pods, item.driver.pod, item.driver.uid, context));
    } catch (Failure& failure) {
      item.action = "failed";
      item.error = failure.what();
      if (!context.expired() && !context.stop().stop_requested()) continue;
      failure.attach(report);
      throw;
    }
  }
  return report;
}

}  // namespace sok::admin
