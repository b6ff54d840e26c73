#include "server/remove.h"

#include "diagnosis/evidence.h"
#include "plan/layout.h"
#include "server/inspect.h"

namespace sok::server {
namespace {

Json delete_parts(kube::Api& api, const std::vector<Part>& parts, const Context& context) {
  Json requested = Json::array();
  const auto outcome = [&](const std::string& message) {
    return Json{{"status", requested.empty() ? "absent" : "deletion_requested"},
                {"requested", requested},
                {"message", message}};
  };
  for (const Part& part : parts) {
    if (part.object.is_null()) continue;
    try {
      const kube::Deletion result = api.remove(part.collection, part.name, part.uid, context);
      if (result == kube::Deletion::replaced) {
        fail(ErrorCode::ownership, "{} {} was replaced a moment ago; the new one was left alone", part.kind,
             part.name);
      }
      if (result == kube::Deletion::requested)
        requested.push_back({{"kind", part.kind}, {"name", part.name}, {"uid", part.uid}});
    } catch (Failure& failure) {
      Json& deletion = failure.details["deletion"] =
          outcome(fmt::format("the request for {} {} may or may not have arrived", part.kind, part.name));
      if (requested.empty()) deletion["status"] = "unknown";
      throw;
    }
  }
  return outcome(requested.empty()
                     ? "nothing of this server exists in context " + api.config().context_name
                     : "deletion was requested; Kubernetes removes the pods and Services shortly");
}

// The first object of the server that still exists; empty if there is none.
std::string first_remnant(kube::Api& api, const Run& run, const Context& context) {
  const std::string& space = run.namespace_name;
  if (kube::uid_of(api.get(kube::pods(space), run.driver_pod, context)) == run.driver_uid)
    return "pod " + run.driver_pod;
  for (const auto& name : {run.app_id, plan::connect_service_name(run.app_id)}) {
    if (kube::is_owned_by(api.get(kube::services(space), name, context), run.driver_uid))
      return "Service " + name;
  }
  try {
    for (const Json& pod : api.list(kube::pods(space), diagnosis::executors_of(run.app_id), context)) {
      if (kube::is_owned_by(pod, run.driver_uid)) return "pod " + kube::name_of(pod);
    }
    const std::string map = plan::template_map_name(run.app_id);
    if (kube::is_owned_by(api.get({"configmaps", space}, map, context), run.driver_uid))
      return "ConfigMap " + map;
  } catch (const kube::ApiError& error) {
    if (!error.forbidden()) throw;  // the lifecycle itself needs neither right
  }
  return "";
}

}  // namespace

Json delete_server(kube::Api& api, const Handle& handle, const Context& context) {
  const Inspection inspection = inspect(api, handle, context);
  return delete_parts(api, {inspection.parts.begin(), inspection.parts.end()}, context);
}

Json delete_driver(kube::Api& api, const Json& driver, const Context& context) {
  return delete_parts(api,
                      {{"driver", "Pod", kube::pods(text_at(driver, "metadata/namespace")),
                        kube::name_of(driver), kube::uid_of(driver), driver}},
                      context);
}

void wait_until_gone(kube::Api& api, const Run& run, const Context& context) {
  for (Millis pause = 100ms;; pause = std::min<Millis>(pause + 20ms, 1s)) {
    const std::string remnant = first_remnant(api, run, context);
    if (remnant.empty()) return;
    context.sleep(pause, "waiting for Kubernetes to remove " + remnant);
  }
}

}  // namespace sok::server
