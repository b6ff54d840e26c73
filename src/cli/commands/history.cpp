#include "operations/history.h"

#include "cli/commands/all.h"
#include "cli/commands/named.h"

namespace sok::cli {
namespace {

int run_history(Invocation& run) {
  run.document.update({{"name", nullptr}, {"url", nullptr}});
  operations::History history(run.call, read_name(run.args), run.args.text("--namespace"));
  run.document["url"] = history.url();
  run.say("The history of {}: {}", run.call.subject.name, history.url());
  run.publish();
  run.console.note("Ctrl-C closes it.");
  try {
    history.hold();
    run.console.note("The history server has ended.");
  } catch (const Interrupted&) {
    // That is the usual way to leave.
  }
  return 0;
}

}  // namespace

Command history_command() {
  return {
      "connect history",
      "Open Spark's history server on a name's earlier jobs",
      "The name needs a disk, and may be stopped. The history server runs in a pod of its own until Ctrl-C.",
      {"connect history analysis"},
      Options{name_argument(), namespace_option()} + cluster_options("10m, for start-up only"),
      run_history};
}

}  // namespace sok::cli
