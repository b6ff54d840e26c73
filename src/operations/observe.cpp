#include "operations/observe.h"

#include "diagnosis/diagnose.h"
#include "kube/logs.h"
#include "operations/names.h"

namespace sok::operations {
namespace {

Json find_executor(kube::Api& api, const server::Driver& driver, std::int64_t number,
                   const Context& context) {
  Strings others;
  for (const Json& pod :
       api.list(kube::pods(driver.namespace_name), diagnosis::executors_of(driver.app_id), context)) {
    if (!kube::is_owned_by(pod, driver.uid)) continue;
    if (kube::label_of(pod, "spark-exec-id") == std::to_string(number)) return pod;
    others.push_back(kube::label_of(pod, "spark-exec-id"));
  }
  fail(ErrorCode::not_found, "the server has no executor {} (Spark deletes those that end); it has {}",
       number, others.empty() ? "none" : join(others, ", "));
}

}  // namespace

server::Observation status(Call& call, const ServerChoice& server) {
  const server::Identity identity = locate(call, server);
  const Context context = call.begin(10s);
  const server::Inspection inspection = server::inspect(call.api(), identity, context);
  server::Observation seen = server::observation_of(inspection, identity, call.api().config().context_name);
  if (call.subject.stopped && !seen.driver) {
    seen.status = diagnosis::Status::stopped;
    seen.message = phrase("{} resumes it", Action{Action::up, call.subject.name});
  }
  if (!seen.driver) return seen;
  diagnosis::Evidence evidence{inspection.driver()};
  diagnosis::read_executors(call.api(), evidence, context);
  if (evidence.unreadable.empty())
    correct_wanted(call, identity.driver, seen.executors.emplace(evidence.driver, evidence.executors));
  if (!evidence.executors.empty())
    seen.driver->spark_version = server::spark_version_of(evidence.executors.front());
  return seen;
}

std::vector<server::ListedServer> list(Call& call, const ListRequest& request) {
  if (request.all_namespaces && !request.namespace_name.empty())
    fail_usage("{all-namespaces} and {namespace} exclude each other");
  const std::string space = request.all_namespaces ? "" : call.choose_namespace(request.namespace_name);
  auto servers = server::list_servers(call.api(), space, request.with_holdings, call.begin(10s));
  for (server::ListedServer& each : servers) {
    if (each.holdings) correct_wanted(call, each.driver, each.holdings->executors);
  }
  return servers;
}

std::vector<server::KeptDisk> list_disks(Call& call, const ListRequest& request) {
  return server::stored_disks(call.api().config(),
                              request.all_namespaces ? "" : call.choose_namespace(request.namespace_name));
}

Diagnosis diagnose(Call& call, const AppChoice& app) {
  const std::string space = call.choose_namespace(app.namespace_name);
  const Context context = call.begin(10s);
  diagnosis::Evidence evidence{server::find_driver(call.api(), space, app.app_id, context)};
  diagnosis::read_executors(call.api(), evidence, context);
  diagnosis::read_events_and_log(call.api(), evidence, context);
  return {server::driver_of(evidence.driver),
          diagnosis::server_status(evidence.driver),
          diagnosis::diagnose(evidence),
          1 + evidence.executors.size(),
          evidence.events.size(),
          !evidence.unreadable.empty()};
}

std::string read_log(Call& call, const LogRequest& request,
                     const std::function<void(std::string_view)>& on_line) {
  const server::Identity identity = locate(call, request.server);
  const Context context = call.begin(10s);
  Json pod = server::inspect(call.api(), identity, context).driver();
  if (pod.is_null()) {
    fail(ErrorCode::not_found, "the driver of {} does not exist in context {}", identity.driver.app_id,
         call.api().config().context_name);
  }
  if (request.executor) pod = find_executor(call.api(), identity.driver, *request.executor, context);
  kube::read_log(call.api(), pod,
                 {text_at(diagnosis::spark_container(pod), "name"), request.tail, request.follow},
                 request.follow ? context.unlimited() : context, on_line);
  return kube::name_of(pod);
}

}  // namespace sok::operations
