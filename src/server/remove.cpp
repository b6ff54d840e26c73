#include "server/remove.h"

#include "diagnosis/evidence.h"
#include "diagnosis/pod_state.h"
#include "plan/layout.h"
#include "server/inspect.h"

namespace sok::server {
namespace {

// Empty for a caller who may not list pods, since the lifecycle itself does not need that right.
std::vector<Json> executors_if_allowed(kube::Api& api, const std::string& space, const std::string& app_id,
                                       const Context& context) {
  try {
    return api.list(kube::pods(space), diagnosis::executors_of(app_id), context);
  } catch (const kube::ApiError& error) {
    if (!error.forbidden()) throw;
    return {};
  }
}

// Kubernetes removes executors only after their driver, which stays for as long as its node is lost.
void add_stranded_executors(kube::Api& api, std::vector<Part>& parts, const Context& context) {
  const Part driver = parts.front();
  if (!diagnosis::is_on_lost_node(driver.object)) return;
  for (const Json& pod : executors_if_allowed(api, text_at(driver.object, "metadata/namespace"),
                                              kube::label_of(driver.object, plan::kAppIdLabel), context)) {
    if (kube::is_owned_by(pod, driver.uid))
      parts.push_back({"executor", "Pod", driver.collection, kube::name_of(pod), kube::uid_of(pod), pod});
  }
}

// The driver comes first.
Json delete_parts(kube::Api& api, std::vector<Part> parts, const Context& context) {
  add_stranded_executors(api, parts, context);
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
      const bool uncertain = may_have_acted(failure);
      std::string message = fmt::format("{} {} {}", part.kind, part.name,
                                        uncertain ? "may or may not have been deleted" : "was not deleted");
      if (!find_by(requested, "kind", "Pod").is_null())
        message += "; the driver's deletion was requested, and Kubernetes removes what it owns";
      Json& deletion = failure.details["deletion"] = outcome(message);
      if (requested.empty()) deletion["status"] = uncertain ? "unknown" : "failed";
      if (failure.code == ErrorCode::usage) failure.code = ErrorCode::operation;  // which prints the document
      throw;
    }
  }
  return outcome(requested.empty()
                     ? "nothing of this server exists in context " + api.config().context_name
                     : "deletion was requested; Kubernetes removes the pods and Services shortly");
}

std::string describe_pod(const Json& pod) {
  return fmt::format("pod {}{}", kube::name_of(pod),
                     diagnosis::is_on_lost_node(pod) ? ", whose node has stopped answering" : "");
}

// The first object of the server that still exists; empty if there is none.
std::string first_remnant(kube::Api& api, const Run& run, const Context& context) {
  const std::string& space = run.namespace_name;
  const auto owned = [&](const Json& object) {
    if (!run.driver_uid.empty()) return kube::is_owned_by(object, run.driver_uid);
    return !find_by(at(object, "metadata/ownerReferences"), "name", run.driver_pod).is_null();
  };
  if (!run.driver_uid.empty()) {
    const Json driver = api.get(kube::pods(space), run.driver_pod, context);
    if (kube::uid_of(driver) == run.driver_uid) return describe_pod(driver);
  }
  for (const auto& name : {run.app_id, plan::connect_service_name(run.app_id)}) {
    if (owned(api.get(kube::services(space), name, context))) return "Service " + name;
  }
  for (const Json& pod : executors_if_allowed(api, space, run.app_id, context)) {
    if (owned(pod)) return describe_pod(pod);
  }
  const std::string map = plan::template_map_name(run.app_id);
  try {
    return owned(api.get({"configmaps", space}, map, context)) ? "ConfigMap " + map : "";
  } catch (const kube::ApiError& error) {
    if (!error.forbidden()) throw;
    return "";
  }
}

}  // namespace

bool may_have_acted(const Failure& failure) {
  if (const auto* refusal = dynamic_cast<const kube::ApiError*>(&failure)) return refusal->may_have_acted;
  return failure.code == ErrorCode::timeout || failure.code == ErrorCode::interrupted;
}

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
  std::string waiting;
  for (Millis pause = 100ms;; pause = std::min<Millis>(pause + 20ms, 1s)) {
    try {
      const std::string remnant = first_remnant(api, run, context);
      if (remnant.empty()) return;
      waiting = "waiting for Kubernetes to remove " + remnant;
    } catch (const Error& error) {
      // When time runs out within a poll, what is still there says more than which request it was.
      if (error.code != ErrorCode::timeout || waiting.empty()) throw;
    }
    context.sleep(pause, waiting);
  }
}

}  // namespace sok::server
