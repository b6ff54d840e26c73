#include "cli/named_flags.h"

#include <future>

#include "base/encoding.h"
#include "cli/server_argument.h"
#include "cli/server_flags.h"

namespace sok::cli {
namespace {

server::UpRequest read_up_request(const Arguments& args) {
  server::UpRequest request;
  request.options = read_server_options(args);
  request.attach_app_id = args.text("--attach");
  request.replace = args.has("--replace");
  request.force = args.has("--force");
  request.local_port = args.integer("--local-port", 1, 65535);
  request.token_variable = args.text("--token-env", server::kDefaultTokenVariable);
  return request;
}

server::NameStore choose_store(Invocation& call, server::UpRequest& request) {
  const Arguments& args = call.args;
  plan::ServerOptions& options = request.options;
  if (args.has("NAME") && args.has("--name") && args.text("NAME") != args.text("--name")) {
    fail_usage("--name \"{}\": differs from the name {}; give one of them", args.text("--name"),
               args.text("NAME"));
  }
  const std::string given_namespace = options.text("namespace");
  server::NameStore store =
      server::select_store(call.api().config(), call.choose_namespace(given_namespace),
                           args.has("NAME") ? std::optional(args.text("NAME")) : std::nullopt, options);
  // Nameless jobs that run at once must not share a server which the first to end deletes.
  request.throwaway = args.has("--rm") && !args.has("NAME") && !args.has("--name") && !args.has("--attach") &&
                      !store.record();
  if (request.throwaway) {
    store = server::NameStore(call.api().config(), store.namespace_name(),
                              store.name().substr(0, 13) + "-" + random_hex(8));
  }
  if (given_namespace.empty()) store.check_not_elsewhere();
  return store;
}

}  // namespace

Option name_argument() { return {"NAME", "", "Your name for the server (default: spark-connect)"}; }

Options up_flags() {
  return Options{
             {"--local-port", "PORT", "The tunnel's port on 127.0.0.1 (default: one that this name keeps)"},
             {"--replace", "", "Delete the running server, and start one with its options and those given"},
             {"--attach", "APP_ID", "Give the name to an existing server, such as one whose receipt is lost"},
             {"--force", "", "Let --replace delete a server that was attached"},
             python_option(),
             token_option()} +
         server_flags() + cluster_options("10m, for start-up only");
}

NamedServer::NamedServer(Invocation& call)
    : call_(call),
      request_(read_up_request(call.args)),
      store_(choose_store(call, request_)),
      known_before_(store_.record()) {}

std::string NamedServer::how_to_leave() const {
  const auto record = store_.record();
  const std::string down = "connect down " + store_.name();
  return record && record->attached ? "To forget the name: " + call_.command_line(down + " --detach")
                                    : "To delete it: " + call_.command_line(down);
}

Json NamedServer::remove_created(const Context& context) const {
  Json deletion = server::take_down(call_.api(), store_, {false, created_app_id_, known_before_}, context);
  if (request_.throwaway) store_.remove_folder();
  return deletion;
}

server::ConnectedServer NamedServer::connect(const std::string& python) {
  Json& document = call_.document;
  document.update({{"name", store_.name()}, {"url", nullptr}, {"ui_url", nullptr}, {"server", nullptr}});
  const Context context = call_.cluster_context(10min);
  const auto local = std::async(std::launch::async, server::ask_local_python, python, context).share();
  if (!python.empty()) local.get();  // a wrong --python must fail before anything is made
  request_.client_python = [&] { return local.get(); };
  request_.on_creating = [&](const std::string& app_id) { created_app_id_ = app_id; };
  request_.on_identified = [&](const server::Handle& handle) { document["server"] = handle.to_json(); };
  server::ConnectedServer connected = server::bring_up(call_.api(), store_, request_, call_.console, context);

  const server::Runtime& runtime = connected.readiness.runtime;
  server::warn_of_mismatches(local.get(), runtime, call_.console);
  document.update({{"url", connected.link->url()},
                   {"ui_url", connected.link->ui_url()},
                   {"created", !created_app_id_.empty()},
                   {"spark_version", runtime.spark_version},
                   {"python_version", member(runtime.python, "python_version")},
                   {"client_version", text_or_null(local.get().pyspark_version)}});
  return connected;
}

}  // namespace sok::cli
