#include "operations/history.h"

#include <fmt/format.h>

#include "diagnosis/diagnose.h"
#include "operations/named_server.h"
#include "plan/history.h"
#include "plan/layout.h"
#include "server/disk.h"
#include "server/driver_state.h"
#include "server/ready.h"

namespace sok::operations {

History::History(Call& call, const std::optional<std::string>& name, const std::string& namespace_name)
    : call_(call) {
  const server::NameStore store =
      call.choose_name(name.value_or(plan::ServerConfig().app_name), namespace_name);
  const auto record = store.record();
  const auto disk = store.disk();
  if (!record && !disk) store.refuse_unknown();
  if (!record || record->attached)
    fail(ErrorCode::operation, "{0} has no stored options, which say what image to run; {1} gives it some",
         store.name(), Action{Action::up, store.name()});
  plan::ServerConfig config = record->options.resolve();
  if (config.disk && disk) config.disk_claim = disk->claim;
  if (config.disk_claim.empty())
    fail(ErrorCode::operation, "{} has no disk, so it keeps no event logs; start it with {disk 20g}",
         store.name());

  const Context context = call.begin(10min);
  kube::Listener listener = store.listen("history");
  const NamedServer current(call, store, *record, context);
  call.progress.stage("creating");
  close_history(call.api(), store.namespace_name(), config.disk_claim, context);
  config.jars.clear();
  config.set_disk_group =
      server::needs_disk_group(call.api(), config, plan::random_app_id(store.name()), context);
  const std::string node = current.alive() ? text_at(current.pod, "spec/nodeName") : "";
  pod_ = server::driver_of(call.api().create(plan::history_pod(config, node), context));
  try {
    wait_until_it_serves(context);
  } catch (const Failure&) {
    remove_pod();
    throw;
  }
  tunnel_.emplace(call.api(), kube::PodPort{pod_.namespace_name, pod_.pod, pod_.uid, plan::kUiPort},
                  std::move(listener), kube::Admission{false, true}, [](const Error& /*error*/) {});
  call.progress.stage("ready");
}

void History::wait_until_it_serves(const Context& context) {
  for (diagnosis::Evidence evidence;; context.sleep(500ms, "waiting for the history server")) {
    evidence.driver = call_.api().get(kube::pods(pod_.namespace_name), pod_.pod, context);
    if (kube::uid_of(evidence.driver) != pod_.uid)
      fail(ErrorCode::operation, "the history server's pod was deleted");
    diagnosis::read_events_and_log(call_.api(), evidence, context);
    if (evidence.driver_logged("Bound HistoryServer")) return;
    if (evidence.driver_logged("Log directory specified does not exist"))
      fail(ErrorCode::not_found,
           "the disk has no event logs yet; a server writes them unless {conf} sets spark.eventLog");
    call_.progress.stage(diagnosis::is_running(evidence.driver) ? "history server starting"
                                                                : "waiting for its pod");
    for (const diagnosis::Finding& finding : diagnosis::diagnose(evidence)) {
      call_.progress.finding(finding);
      if (finding.fatal)
        fail(ErrorCode::operation, "the history server cannot start: {} ({})", finding.summary, finding.code);
    }
    if (diagnosis::has_stopped(evidence.driver))
      fail(ErrorCode::operation, "the history server stopped: {}", diagnosis::stop_reason(evidence.driver));
  }
}

History::~History() { remove_pod(); }

void History::remove_pod() {
  try {
    call_.api().remove(kube::pods(pod_.namespace_name), pod_.pod, pod_.uid, Context().within(2s));
  } catch (const Failure&) {
    // It ends by itself, or with the next use of the disk.
  }
}

std::string History::url() const { return fmt::format("http://127.0.0.1:{}", tunnel_.value().port()); }

void History::hold() {
  const Context context(call_.stop);
  server::wait_until_stopped(
      call_.api(), {.driver = pod_, .service_name = "", .service_uid = "", .driver_service_uid = ""},
      call_.api().get(kube::pods(pod_.namespace_name), pod_.pod, context), context);
}

void close_history(kube::Api& api, const std::string& namespace_name, const std::string& claim,
                   const Context& context) {
  const kube::Collection pods = kube::pods(namespace_name);
  const Json pod = api.get(pods, plan::history_pod_name(claim), context);
  if (kube::label_of(pod, plan::kHistoryLabel).empty()) return;
  api.remove(pods, kube::name_of(pod), kube::uid_of(pod), context);
  while (kube::uid_of(api.get(pods, kube::name_of(pod), context)) == kube::uid_of(pod))
    context.sleep(200ms, "waiting for the history server to end");
}

}  // namespace sok::operations
