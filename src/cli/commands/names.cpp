#include "kube/names.h"
#include "operations/names.h"

#include "cli/commands/all.h"
#include "cli/invocation.h"
#include "cli/terminal/table.h"
#include "output/documents.h"

namespace sok::cli {
namespace {

int run_names(Invocation& run) {
  run.document["items"] = nullptr;
  const auto names = operations::list_names(run.call, run.args.text("--namespace"));
  run.document["items"] = output::to_json(names);
  std::vector<Strings> rows = {{"NAME", "STATE", "EXECUTORS", "DISK", "NAMESPACE"}};
  for (const auto& [name, space, state, reason, app_id, executors, disk] : names) {
    if (state == "unknown") run.console.warning("name_unreadable", name + ": " + reason);
    rows.push_back({name, reason.empty() || state == "unknown" ? state : state + ": " + reason,
                    executors ? fmt::format("{} of {}", executors->running, executors->wanted_text()) : "-",
                    disk ? (disk->size_mib > 0 ? kube::size_text(disk->size_mib) : disk->claim) : "-",
                    space});
  }
  run.say("{}", names.empty() ? "You have no servers in context " + run.call.api().config().context_name + "."
                              : std::string(trim(format_table(rows))));
  return 0;
}

}  // namespace

Command names_command() {
  return {"connect list",
          "List your named servers, stopped ones too",
          "`connect server list` shows everyone's.",
          {"connect list"},
          Options{{"--namespace", "NAME", "Only those in this namespace", Need::optional, "Options", "-n"}} +
              cluster_options("30s"),
          run_names};
}

}  // namespace sok::cli
