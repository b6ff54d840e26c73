#include "server/inspect.h"

#include "base/times.h"
#include "diagnosis/evidence.h"
#include "diagnosis/pod_state.h"
#include "kube/names.h"
#include "plan/layout.h"

namespace sok::server {
namespace {

std::string describe_absence(const Inspection& inspection, const Handle& handle,
                             const std::string& context_name) {
  return fmt::format("{} of {} not found in namespace {} of context {}", join(inspection.missing(), ", "),
                     handle.run.app_id, handle.run.namespace_name, context_name);
}

std::string describe_status(const std::string& status, const Json& driver) {
  if (status == "terminated") return "stopped: " + diagnosis::stop_reason(driver);
  if (status == "running") return "the driver is running; only `wait` proves that it answers queries";
  if (status == "starting")
    return "the driver has not started yet; `connect server wait` says what it waits for";
  return status == "deleting" ? "the server is being deleted" : "the driver's node does not report its state";
}

}  // namespace

Strings Inspection::missing() const {
  Strings roles;
  for (const Part& part : parts) {
    if (part.object.is_null()) roles.emplace_back(part.role);
  }
  return roles;
}

std::array<Part, 3> parts_of(const Handle& handle) {
  const Run& run = handle.run;
  const kube::Collection services = kube::services(run.namespace_name);
  return {{{"driver", "Pod", kube::pods(run.namespace_name), run.driver_pod, run.driver_uid},
           {"driver_service", "Service", services, run.app_id, handle.driver_service_uid},
           {"connect_service", "Service", services, handle.service_name, handle.service_uid}}};
}

Inspection inspect(kube::Api& api, const Handle& handle, const Context& context) {
  Inspection inspection{parts_of(handle)};
  for (Part& part : inspection.parts) {
    part.object = api.get(part.collection, part.name, context);
    if (!part.object.is_null() && kube::uid_of(part.object) != part.uid) {
      fail(ErrorCode::ownership,
           "{} {} has the UID {}, not the recorded {}: the receipt is stale, and nothing was changed",
           part.kind, part.name, kube::uid_of(part.object), part.uid);
    }
  }
  return inspection;
}

Inspection inspect_whole(kube::Api& api, const Handle& handle, const Context& context) {
  Inspection inspection = inspect(api, handle, context);
  if (kube::is_deleting(inspection.driver()))
    fail(ErrorCode::operation, "server {} is being deleted", handle.run.app_id);
  if (!inspection.missing().empty())
    throw Error(ErrorCode::not_found, describe_absence(inspection, handle, api.config().context_name));
  return inspection;
}

Json observation_of(const Inspection& inspection, const Handle& handle, const std::string& context_name) {
  const Json& driver = inspection.driver();
  const Strings missing = inspection.missing();
  std::string status = driver.is_null() ? "missing" : diagnosis::server_status(driver);
  if (status == "running" || status == "starting") {
    if (kube::is_deleting(inspection.parts[1].object) || kube::is_deleting(inspection.parts[2].object))
      status = "deleting";
    if (!missing.empty()) status = "missing";
  }
  const auto age = diagnosis::age_seconds(driver, unix_now());
  return {{"status", status},
          {"driver_phase", at(driver, "status/phase")},
          {"driver_reason", at(driver, "status/reason")},
          {"stop_reason", text_or_null(diagnosis::stop_reason(driver))},
          {"missing", missing},
          {"endpoint", handle.endpoint()},
          {"access", driver.is_null() ? Json() : Json(diagnosis::access_mode(driver))},
          {"created_at", at(driver, "metadata/creationTimestamp")},
          {"age_seconds", age ? Json(*age) : Json()},
          {"spark_version", text_or_null(kube::label_of(driver, "spark-version"))},
          {"query_ready", nullptr},
          {"message", status == "missing" ? describe_absence(inspection, handle, context_name)
                                          : describe_status(status, driver)}};
}

Json observe_server(kube::Api& api, const Handle& handle, const Context& context) {
  const Inspection inspection = inspect(api, handle, context);
  Json observation = observation_of(inspection, handle, api.config().context_name);
  observation["executors"] = nullptr;
  if (inspection.driver().is_null()) return observation;
  diagnosis::Evidence evidence{inspection.driver()};
  diagnosis::read_executors(api, evidence, context);
  if (evidence.unreadable.empty())
    observation["executors"] = diagnosis::ExecutorCounts(evidence.driver, evidence.executors).to_json();
  return observation;
}

Json find_driver(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                 const Context& context) {
  if (app_id.empty() || !kube::is_label_value(app_id))
    fail_usage("\"{}\" is no application ID; `connect server list` shows them", app_id);
  const auto drivers =
      api.list(kube::pods(namespace_name),
               {.labels = fmt::format("spark-role=driver,{}={}", plan::kAppIdLabel, app_id)}, context);
  if (drivers.empty()) {
    fail(ErrorCode::not_found, "no driver has the application ID {} in namespace {} of context {}", app_id,
         namespace_name, api.config().context_name);
  }
  if (drivers.size() > 1) {
    fail(ErrorCode::ownership,
         "{} pods, among them {} and {}, claim to be the driver of {}; nothing was changed", drivers.size(),
         kube::name_of(drivers[0]), kube::name_of(drivers[1]), app_id);
  }
  return drivers.front();
}

Handle recover_handle(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                      const Context& context) {
  const Json driver = find_driver(api, namespace_name, app_id, context);
  const auto owned_service = [&](const std::string& name) {
    Json service = api.get(kube::services(namespace_name), name, context);
    if (!kube::is_owned_by(service, kube::uid_of(driver))) {
      fail(ErrorCode::ownership, "{} is no whole Connect server: its driver owns no Service {}", app_id,
           name);
    }
    return service;
  };
  const Json connect = owned_service(plan::connect_service_name(app_id));
  return Handle::from_json(
      {{"run", Run{namespace_name, app_id, kube::name_of(driver), kube::uid_of(driver)}.to_json()},
       {"service_name", kube::name_of(connect)},
       {"service_uid", kube::uid_of(connect)},
       {"driver_service_uid", kube::uid_of(owned_service(app_id))},
       {"port", member(find_by(at(connect, "spec/ports"), "name", "grpc"), "port")}},
      "server " + app_id);
}

}  // namespace sok::server
