#include <unistd.h>

#include "cli/bridge.h"
#include "diagnosis/pod_state.h"
#include "server/named.h"

namespace sok::cli {
namespace {

server::NameStore requested_store(BridgeCall& call, plan::ServerOptions& options) {
  const kube::Config& cluster = call.invocation.api().config();
  const std::string space = call.invocation.choose_namespace(options.text("namespace"));
  server::NameStore store = server::select_store(
      cluster, space,
      member(call.request, "name").is_null() ? std::nullopt : std::optional(call.text("name")), options);
  if (const std::string other = call.text("options/app_name"); !other.empty() && other != store.name())
    fail_usage("app_name \"{}\": differs from the name {}; give one of them", other, store.name());
  call.result.update({{"cluster", cluster.server.text()}, {"namespace", space}, {"name", store.name()}});
  return store;
}

std::optional<int> requested_port(const BridgeCall& call) {
  if (member(call.request, "local_port").is_null()) return std::nullopt;
  const std::int64_t port = parse_integer(call.text("local_port")).value_or(0);
  if (port < 1 || port > 65535) fail_usage("local_port must be a whole number from 1 to 65535");
  return static_cast<int>(port);
}

void hold_link(BridgeCall& call, const server::Handle& handle, const Json& driver, const server::Link& link) {
  const spark::Target& target = link.target();
  call.result["ui_url"] = text_or_null(link.ui_url());
  call.result["profile"] = spark::Profile{target.address, false, !is_loopback(target.address.host),
                                          target.token.empty() ? "" : call.token_variable(), ""}
                               .to_json();
  setsid();  // from here on, Ctrl-C at the caller's terminal is not meant for the tunnel
  call.answer();
  BridgeChannel::stop_blocking();
  const Context context(call.invocation.signals.token());
  const std::string reason = server::wait_until_stopped(call.invocation.api(), handle, driver, context);
  call.channel.send("ended",
                    {{"message", reason == "deleted" ? "was deleted" : "stopped: " + printable(reason)}});
}

// Other failures are usual while a server starts, but a missing permission does not pass.
void report_refusal(server::Link& link, server::Progress& progress, const std::stop_token& stop) {
  try {
    for (const Context context(stop);; context.sleep(250ms, "watching the tunnel")) link.check();
  } catch (const Error& refusal) {
    progress.warning("tunnel_refused", refusal.what());
  } catch (const Interrupted&) {
    // The tunnel is closing.
  }
}

}  // namespace

// Changes nothing. The result has the name's server only if that is running with the given options.
void bridge_locate(BridgeCall& call) {
  plan::ServerOptions options = call.options();
  const server::NameStore store = requested_store(call, options);
  const auto record = store.record();
  const auto handle = record ? store.handle(*record) : std::nullopt;
  if (!record || !handle || call.flag("replace")) return;
  const server::Inspection inspection =
      server::inspect(call.invocation.api(), *handle, call.cluster_context(10s));
  if (server::observation_of(inspection, *handle, "")["status"] != "running") return;
  call.result["server"] = handle->to_json();
  server::check_same_options(store, *record, options);
}

void bridge_up(BridgeCall& call) {
  server::UpRequest request;
  request.options = call.options();
  const bool namespace_given = !request.options.text("namespace").empty() || !call.text("namespace").empty();
  const server::NameStore store = requested_store(call, request.options);
  if (!namespace_given) store.check_not_elsewhere();
  request.attach_app_id = call.text("attach");
  request.replace = call.flag("replace");
  request.force = call.flag("force");
  request.local_port = requested_port(call);
  request.token_variable = call.token_variable();
  request.client_python = [&] { return call.python(); };
  request.on_identified = [&](const server::Handle& handle) { call.result["server"] = handle.to_json(); };
  const server::ConnectedServer connected =
      server::bring_up(call.invocation.api(), store, request, call.channel, call.cluster_context(10min));

  const server::Runtime& runtime = connected.readiness.runtime;
  server::warn_of_mismatches(call.python(), runtime, call.channel);
  call.result["runtime"] = printable(runtime.text());
  hold_link(call, connected.handle, connected.driver, *connected.link);
}

void bridge_down(BridgeCall& call) {
  plan::ServerOptions none;
  const server::NameStore store = requested_store(call, none);
  if (!call.text("cluster").empty() && call.result["cluster"] != call.text("cluster")) {
    fail_usage("{} was opened on {}, but the kubeconfig now selects {}; say which is meant with --context",
               store.name(), call.text("cluster"), text_at(call.result, "cluster"));
  }
  const auto record = store.record();
  if (call.text("namespace").empty()) store.check_not_elsewhere();
  if (const auto handle = record ? store.handle(*record) : std::nullopt)
    call.result["server"] = handle->to_json();
  const Json deletion =
      server::take_down(call.invocation.api(), store, {call.flag("force")}, call.cluster_context(10min));
  call.result["deletion"] = deletion;
}

void bridge_tunnel(BridgeCall& call) {
  const server::Handle handle = call.handle();
  const std::optional<int> port = requested_port(call);
  server::LinkOptions options{call.token_variable(), !port, kube::listen_on_loopback(port.value_or(0)),
                              kube::listen_on_loopback(0)};
  if (!options.connect_listener)
    fail(ErrorCode::operation, "local_port {}: that port is in use", port.value_or(0));
  kube::Api& api = call.invocation.api();
  const Json driver = server::inspect_whole(api, handle, call.cluster_context(10s)).driver();
  if (diagnosis::has_stopped(driver))
    fail(ErrorCode::operation, "server {} stopped: {}", handle.run.app_id, diagnosis::stop_reason(driver));

  server::Link link(api, handle, driver, std::move(options), call.channel);
  const std::jthread watcher([&](const std::stop_token& stop) { report_refusal(link, call.channel, stop); });
  hold_link(call, handle, driver, link);
}

}  // namespace sok::cli
