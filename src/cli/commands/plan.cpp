#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "plan/manifests.h"

namespace sok::cli {
namespace {

int run_plan(Invocation& run) {
  const Json preview = plan::preview(operations::preview(run.call, read_description(run.args)));
  run.document.update(preview);
  run.say("{}", trim(to_yaml(preview)));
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
