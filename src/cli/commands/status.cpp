#include "base/times.h"
#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "cli/terminal/table.h"
#include "output/documents.h"

namespace sok::cli {
namespace {

int run_status(Invocation& run) {
  run.document["observation"] = nullptr;
  const server::Observation seen = operations::status(run.call, read_server(run));
  run.document["observation"] = output::to_json(seen, run);

  const server::Driver& driver = run.call.subject.server.value().driver;
  const std::string message = seen.message.in(run);
  std::vector<Strings> rows = {{"Server", driver.app_id},
                               {"Namespace", driver.namespace_name},
                               {"Status", seen.status == diagnosis::Status::terminated
                                              ? message
                                              : fmt::format("{} ({})", name_of(seen.status), message)}};
  if (const auto& state = seen.driver) {
    rows.push_back({"Created", fmt::format("{} ({} ago)", state->created_at,
                                           format_duration(state->age_seconds.value_or(0)))});
    rows.push_back({"Endpoint", fmt::format("{} (access: {})", seen.endpoint, state->access)});
  }
  if (const auto& counts = seen.executors) {
    rows.push_back({"Executors", fmt::format("{}{} running, {} pending",
                                             counts->wanted ? counts->wanted_text() + " wanted, " : "",
                                             counts->running, counts->pending)});
  }
  run.say("{}", trim(format_table(rows)));
  return 0;
}

}  // namespace

Command status_command() {
  return {"connect server status",
          "Show a server's state",
          "It asks Kubernetes only, and runs no query.",
          {"connect server status analysis", "connect server status server.json --output json"},
          server_argument() + cluster_options("10s"),
          run_status};
}

}  // namespace sok::cli
