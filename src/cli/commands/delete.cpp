#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "output/documents.h"

namespace sok::cli {
namespace {

int run_delete(Invocation& run) {
  run.document["deletion"] = nullptr;
  const server::Deletion deletion =
      operations::remove(run.call, {read_server(run), run.args.has("--wait"), run.args.has("--force")});
  run.document["deletion"] = output::to_json(deletion, run);
  run.say("{}: {}.", run.call.subject.server.value().driver.app_id, deletion.message);
  return 0;
}

}  // namespace

Command delete_command() {
  return {"connect server delete",
          "Delete exactly this server",
          "If any object is not the one that the receipt records, nothing is deleted.",
          {"connect server delete server.json --wait"},
          server_argument(operations::Purpose::deletion) +
              Options{{"--wait", "", "Return only when every pod and Service is gone"},
                      {"--force", "", "Also for a name made with --attach"}} +
              cluster_options("10s, or 10m with --wait"),
          run_delete};
}

}  // namespace sok::cli
