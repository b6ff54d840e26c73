#include "admin/report.h"
#include "base/redact.h"
#include "cli/bridge.h"
#include "cli/commands.h"
#include "cli/failures.h"
#include "plan/layout.h"
#include "plan/manifests.h"
#include "server/create.h"
#include "server/listing.h"
#include "server/ready.h"
#include "server/remove.h"
#include "spark/probe.h"

namespace sok::cli {
namespace {

// Enough for a person to follow a login plugin's link from a notebook.
constexpr Millis kLoginLimit = 5min;

// A nested setting also goes by its flag's name: executors=2 is executor_instances.initial.
Json nest_short_keywords(Json given) {
  for (const plan::Setting& setting : plan::settings()) {
    const auto path = cut(setting.key, '/');
    const std::string keyword = replace_all(setting.flag.substr(2), "-", "_");
    if (!path || !given.contains(keyword)) continue;
    const Json value = given[keyword];
    given.erase(keyword);
    if (value.is_null()) continue;
    Json& group = given[path->first];
    if (!group.is_null() && (!group.is_object() || !member(group, path->second).is_null()))
      fail_usage("{} is also set by {}; give one of them", keyword, path->first);
    group[path->second] = value;
  }
  return given;
}

// The package keeps such a value out of every repr.
Json secret_text(const std::string& text) { return {{"$secret", text}}; }

spark::Profile requested_profile(const BridgeCall& call) {
  return spark::parse_profile(member(call.request, "profile"),
                              [](const std::string& /*key*/) { return "ConnectProfile"; });
}

void bridge_validate(BridgeCall& call) {
  const plan::ServerOptions options = call.options();
  plan::build_manifests(options.resolve(), "check");
  call.result["shown"] = redact_fields(options.to_json());
}

void bridge_plan(BridgeCall& call) {
  plan::ServerOptions options = call.options();
  if (options.text("namespace").empty())
    options.set("namespace", kube::default_namespace(call.invocation.selection()));
  const plan::ServerConfig config = options.resolve();
  server::warn_of_credentials(config, call.channel);
  call.result = {{"redacted", plan::preview(config)}, {"raw", plan::preview(config, false)}};
}

void bridge_create(BridgeCall& call) {
  plan::ServerConfig config = call.options().resolve();
  config.namespace_name = call.invocation.choose_namespace(config.namespace_name);
  server::warn_of_credentials(config, call.channel);
  call.result["phase"] = "prepare";
  call.result["cleanup"] = {{"status", "not_attempted"}, {"reason", "nothing was created"}};
  const Context context = call.cluster_context(10s);
  const server::Handle handle =
      server::create_server(call.invocation.api(), config, plan::random_app_id(config.app_name), context);
  call.result = {{"server", handle.to_json()}};
}

void bridge_wait(BridgeCall& call) {
  const server::Handle handle = call.handle();
  std::optional<server::Link> link;
  if (member(call.request, "profile").is_object()) link.emplace(requested_profile(call).target());
  const Context context = call.cluster_context(60s);
  kube::Api& api = call.invocation.api();
  const server::Inspection inspection = server::inspect_whole(api, handle, context);
  if (!link)
    link.emplace(api, handle, inspection.driver(), server::LinkOptions{call.token_variable()}, call.channel);
  server::Readiness ready =
      server::wait_until_ready(api, handle, inspection, *link, server::Proof::query, call.channel, context);

  server::warn_of_mismatches(call.python(), ready.runtime, call.channel);
  ready.observation["client_version"] = text_or_null(call.python().pyspark_version);
  ready.observation["warnings"] = call.channel.warnings();
  call.result["observation"] = ready.observation;
}

void bridge_status(BridgeCall& call) {
  const server::Handle handle = call.handle();
  const Json observation = server::observe_server(call.invocation.api(), handle, call.cluster_context(10s));
  call.result["observation"] = observation;
}

void bridge_delete(BridgeCall& call) {
  const server::Handle handle = call.handle();
  const Context context = call.cluster_context(call.flag("wait") ? 10min : 10s);
  const Json deletion = server::delete_server(call.invocation.api(), handle, context);
  call.result["deletion"] = deletion;
  if (!call.flag("wait")) return;
  server::wait_until_gone(call.invocation.api(), handle.run, context);
  if (member(deletion, "status") != "absent") call.result["deletion"]["message"] = "the server is gone";
}

void bridge_list(BridgeCall& call) {
  const std::string space = call.flag("all_namespaces") ? "" : call.invocation.choose_namespace();
  call.result = {{"items", server::list_servers(call.invocation.api(), space, call.flag("wide"),
                                                call.cluster_context(10s))}};
}

void bridge_diagnose(BridgeCall& call) {
  const std::string space = call.invocation.choose_namespace();
  call.result = {{"report", admin::diagnose_app(call.invocation.api(), space, call.text("app_id"),
                                                call.cluster_context(10s))}};
}

void bridge_handle(BridgeCall& call) { call.handle(); }

void bridge_profile(BridgeCall& call) {
  const spark::Profile profile = call.request.contains("file")
                                     ? spark::read_profile(call.text("file"), call.text("name"))
                                     : requested_profile(call);
  call.result["profile"] = profile.to_json();
}

void bridge_target(BridgeCall& call) {
  spark::Target target = requested_profile(call).target();
  call.result["proxied"] = target.may_use_proxy();
  if (!target.token.empty()) {
    call.result["url_with_token"] = secret_text(spark::connection_string(target));
    call.result["authorization"] = secret_text("Bearer " + std::exchange(target.token, ""));
  }
  call.result["url"] = spark::connection_string(target);
}

void bridge_probe(BridgeCall& call) {
  const spark::Profile profile = requested_profile(call);
  const Context context = call.invocation.timed_context(60s);
  spark::Session session(profile.target());
  const std::string spark_version = session.spark_version(context);
  spark::prove_executor(session, context);
  server::warn_of_mismatches(call.python(), {spark_version, nullptr}, call.channel);
  call.result["probe"] = {{"endpoint", spark::endpoint_url(profile.address)},
                          {"query_ready", true},
                          {"spark_version", spark_version},
                          {"client_version", text_or_null(call.python().pyspark_version)},
                          {"warnings", call.channel.warnings()}};
}

void serve_request(BridgeChannel& channel, Invocation& outer, Json& result) {
  static const std::map<std::string, void (*)(BridgeCall&)> kOperations = {
      {"validate", bridge_validate}, {"plan", bridge_plan},
      {"create", bridge_create},     {"wait", bridge_wait},
      {"status", bridge_status},     {"delete", bridge_delete},
      {"list", bridge_list},         {"diagnose", bridge_diagnose},
      {"handle", bridge_handle},     {"profile", bridge_profile},
      {"target", bridge_target},     {"probe", bridge_probe},
      {"locate", bridge_locate},     {"up", bridge_up},
      {"down", bridge_down},         {"tunnel", bridge_tunnel}};
  const Json request = channel.read_request();
  const auto operation = kOperations.find(text_at(request, "operation"));
  if (operation == kOperations.end())
    fail_usage("this executable and the Python package are of different releases; install them together");

  Strings words;
  for (const char* key : {"kubeconfig", "context", "namespace", "timeout"}) {
    if (!member(request, key).is_null())
      words.insert(words.end(), {fmt::format("--{}", key), text_at(request, key)});
  }
  const Command command = bridge_command();
  Invocation invocation(command, Arguments(command, words), outer.console, outer.signals);
  BridgeCall call{request, invocation, channel, result};
  operation->second(call);
  if (!call.answered) call.answer();
}

int run_bridge(Invocation& outer) {
  BridgeChannel channel(outer.signals);
  Json result = Json::object();
  try {
    serve_request(channel, outer, result);
    return 0;
  } catch (const Failure& failure) {
    result.update(failure.details);
    result.update(error_json(failure));
    result["message"] = in_python_terms(failure.what());
    for (const Json& finding : member(failure.details, "findings"))
      result["explanations"].push_back(printable(finding_text(finding)));
    channel.send("error", result);
    return exit_code(failure.code);
  }
}

}  // namespace

plan::ServerOptions BridgeCall::options() const {
  plan::ServerOptions options;
  if (!text("file").empty()) options = plan::ServerOptions::from_file(text("file"));
  options.overlay(
      plan::ServerOptions::from_document({nest_short_keywords(member(request, "options")), text("source")}));
  return options;
}

server::LocalPython BridgeCall::python() const {
  return {text("python/executable"), text("python/version"), text("python/pyspark_version"),
          text("python/pyspark_package")};
}

std::string BridgeCall::token_variable() const {
  const std::string name = text("token_env");
  // It is not quoted back, since it may be the token itself.
  if (!name.empty() && !is_word(name, "_")) fail_usage("token_env must be a variable's name");
  return name.empty() ? server::kDefaultTokenVariable : name;
}

server::Handle BridgeCall::handle() {
  server::Handle server = server::Handle::from_json(member(request, "server"), "ConnectServerHandle");
  result["server"] = server.to_json();
  return server;
}

Context BridgeCall::cluster_context(Millis usual_timeout) {
  if (!invocation.args.has("--timeout")) invocation.cluster_context(kLoginLimit);
  return invocation.cluster_context(usual_timeout);
}

void BridgeCall::answer() {
  channel.send("result", result);
  answered = true;
}

Command bridge_command() {
  return {.path = "bridge",
          .summary = "Serve one request of the Python package",
          .description = "Its protocol is private, and changes between releases.",
          .examples = {},
          .options = Options{namespace_option()} + cluster_options("by operation"),
          .run = run_bridge,
          .hidden = true};
}

}  // namespace sok::cli
