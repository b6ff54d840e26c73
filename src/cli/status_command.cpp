#include "base/times.h"
#include "cli/commands.h"
#include "cli/server_argument.h"
#include "cli/table.h"
#include "server/inspect.h"

namespace sok::cli {
namespace {

int run_status(Invocation& call) {
  const server::Handle handle = choose_server(call).handle;
  call.document["observation"] = nullptr;
  const Json seen = server::observe_server(call.api(), handle, call.cluster_context(10s));
  call.document["observation"] = seen;

  const std::string message = text_at(seen, "message");
  std::vector<Strings> rows = {
      {"Server", handle.run.app_id},
      {"Namespace", handle.run.namespace_name},
      {"Status",
       seen["status"] == "terminated" ? message : fmt::format("{} ({})", text_at(seen, "status"), message)}};
  if (!seen["age_seconds"].is_null()) {
    rows.push_back({"Created", fmt::format("{} ({} ago)", text_at(seen, "created_at"),
                                           format_duration(number_at(seen, "age_seconds")))});
    rows.push_back({"Endpoint", fmt::format("{} (access: {})", handle.endpoint(), text_at(seen, "access"))});
  }
  if (const Json& executors = seen["executors"]; !executors.is_null()) {
    rows.push_back(
        {"Executors",
         fmt::format("{}{} running, {} pending",
                     executors["wanted"].is_null() ? "" : text_at(executors, "wanted") + " wanted, ",
                     text_at(executors, "running"), text_at(executors, "pending"))});
  }
  call.say("{}", trim(format_table(rows)));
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
