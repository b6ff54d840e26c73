#include "server/inspect.h"

#include "base/times.h"
#include "diagnosis/pod_state.h"
#include "kube/names.h"
#include "plan/layout.h"

namespace sok::server {
namespace {

using diagnosis::Status;

std::string describe_absence(const Inspection& inspection, const Identity& server,
                             const std::string& context_name) {
  return fmt::format("{} of {} not found in namespace {} of context {}", join(inspection.missing(), ", "),
                     server.driver.app_id, server.driver.namespace_name, context_name);
}

Message describe_status(Status status, const Json& driver) {
  if (status == Status::terminated) return "stopped: " + diagnosis::stop_reason(driver);
  if (status == Status::running)
    return phrase("the driver is running; only {} proves that it answers queries", Action{Action::wait});
  if (status == Status::starting)
    return phrase("the driver has not started yet; {} says what it waits for", Action{Action::wait});
  return status == Status::deleting ? "the server is being deleted"
                                    : "the driver's node does not report its state";
}

}  // namespace

Strings Inspection::missing() const {
  Strings roles;
  for (const Part& part : parts) {
    if (part.object.is_null()) roles.emplace_back(part.role);
  }
  return roles;
}

std::array<Part, 3> parts_of(const Identity& server) {
  const Driver& driver = server.driver;
  const kube::Collection services = kube::services(driver.namespace_name);
  return {{{"driver", "Pod", kube::pods(driver.namespace_name), driver.pod, driver.uid},
           {"driver_service", "Service", services, driver.app_id, server.driver_service_uid},
           {"connect_service", "Service", services, server.service_name, server.service_uid}}};
}

Inspection inspect(kube::Api& api, const Identity& server, const Context& context) {
  Inspection inspection{parts_of(server)};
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

Inspection inspect_whole(kube::Api& api, const Identity& server, const Context& context) {
  Inspection inspection = inspect(api, server, context);
  if (kube::is_deleting(inspection.driver()))
    fail(ErrorCode::operation, "server {} is being deleted", server.driver.app_id);
  if (!inspection.missing().empty())
    throw Error(ErrorCode::not_found, describe_absence(inspection, server, api.config().context_name));
  return inspection;
}

Observation observation_of(const Inspection& inspection, const Identity& server,
                           const std::string& context_name) {
  Observation seen{.missing = inspection.missing(), .endpoint = server.endpoint()};
  if (!inspection.driver().is_null()) {
    seen.driver.emplace(inspection.driver(), unix_now());
    seen.status = seen.driver->status;
  }
  if (seen.status == Status::running || seen.status == Status::starting) {
    if (kube::is_deleting(inspection.parts[1].object) || kube::is_deleting(inspection.parts[2].object))
      seen.status = Status::deleting;
    if (!seen.missing.empty()) seen.status = Status::missing;
  }
  seen.message = seen.status == Status::missing ? describe_absence(inspection, server, context_name)
                                                : describe_status(seen.status, inspection.driver());
  return seen;
}

Json find_driver(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
                 const Context& context) {
  if (app_id.empty() || !kube::is_label_value(app_id))
    fail_usage("\"{}\" is no application ID; {} shows them", app_id, Action{Action::list});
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

Identity recover_identity(kube::Api& api, const std::string& namespace_name, const std::string& app_id,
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
  return Identity::from_json({{"run", driver_of(driver).to_json()},
                              {"service_name", kube::name_of(connect)},
                              {"service_uid", kube::uid_of(connect)},
                              {"driver_service_uid", kube::uid_of(owned_service(app_id))},
                              {"port", member(find_by(at(connect, "spec/ports"), "name", "grpc"), "port")}},
                             "server " + app_id);
}

}  // namespace sok::server
