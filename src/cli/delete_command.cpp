#include "cli/commands.h"
#include "cli/server_argument.h"
#include "server/named.h"
#include "server/remove.h"

namespace sok::cli {
namespace {

int run_delete(Invocation& call) {
  const ChosenServer chosen = choose_server(call, Purpose::deletion);
  Json& document = call.document;
  document["deletion"] = nullptr;
  if (chosen.store && chosen.record)
    server::check_may_delete(*chosen.store, *chosen.record, call.args.has("--force"));
  const bool wait = call.args.has("--wait");
  const Context context = call.cluster_context(wait ? 10min : 10s);
  document["deletion"] = server::delete_server(call.api(), chosen.handle, context);
  if (wait) {
    server::wait_until_gone(call.api(), chosen.handle.run, context);
    if (at(document, "deletion/status") != "absent") document["deletion"]["message"] = "the server is gone";
  }
  call.say("{}: {}.", chosen.handle.run.app_id, text_at(document, "deletion/message"));
  return 0;
}

}  // namespace

Command delete_command() {
  return {"connect server delete",
          "Delete exactly this server",
          "If any object is not the one that the receipt records, nothing is deleted.",
          {"connect server delete server.json --wait"},
          server_argument(Purpose::deletion) +
              Options{{"--wait", "", "Return only when every pod and Service is gone"},
                      {"--force", "", "Also for a name made with --attach"}} +
              cluster_options("10s, or 10m with --wait"),
          run_delete};
}

}  // namespace sok::cli
