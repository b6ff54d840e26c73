#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "operations/observe.h"

namespace sok::cli {
namespace {

int run_logs(Invocation& run) {
  const operations::LogRequest request{read_server(run), run.args.integer("--executor", 1, INT32_MAX),
                                       run.args.integer("--tail", 0, INT32_MAX), run.args.has("--follow")};
  if (request.follow && run.json()) fail_usage("--follow has no end, so it cannot be one JSON document");
  Json lines = Json::array();
  const std::string pod = operations::read_log(run.call, request, [&](std::string_view line) {
    if (run.json()) lines.push_back(line);
    run.say("{}", line);
  });
  run.document.update({{"pod", pod}, {"lines", lines}});
  return 0;
}

}  // namespace

Command logs_command() {
  return {"connect server logs",
          "Print the driver's or an executor's log",
          "A stopped driver keeps its log until it is deleted.",
          {"connect server logs analysis --follow", "connect server logs analysis --executor 1 --tail 50"},
          server_argument() +
              Options{{"--follow", "", "Keep printing as the log grows", Need::optional, "Options", "-f"},
                      {"--executor", "N", "The executor's number, as in the Spark UI"},
                      {"--tail", "N", "Start with the last N lines"}} +
              cluster_options("10s"),
          run_logs};
}

}  // namespace sok::cli
