#include "cli/commands.h"
#include "cli/server_flags.h"
#include "plan/manifests.h"
#include "server/create.h"

namespace sok::cli {
namespace {

int run_plan(Invocation& call) {
  plan::ServerOptions options = read_server_options(call.args);
  if (options.text("namespace").empty()) options.set("namespace", kube::default_namespace(call.selection()));
  const plan::ServerConfig config = options.resolve();
  const Json preview = plan::preview(config);
  server::warn_of_credentials(config, call.console);
  call.document["namespace"] = config.namespace_name;
  call.document.update(preview);
  call.say("{}", trim(to_yaml(preview)));
  return 0;
}

}  // namespace

Command plan_command() {
  Options general = cluster_options("");
  general.resize(3);  // nothing is requested, so there is nothing to time or trace
  return {"connect server plan",
          "Show what `create` would request, offline",
          "Credentials are hidden. The kubeconfig is read only for its namespace.",
          {"connect server plan --image apache/spark:4.3.0 --executors 4",
           "connect server plan --file server.yaml --output json"},
          server_flags() + general,
          run_plan};
}

}  // namespace sok::cli
