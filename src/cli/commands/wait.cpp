#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "output/documents.h"

namespace sok::cli {
namespace {

int run_wait(Invocation& run) {
  const Arguments& args = run.args;
  if (args.has("--profile") && !args.has("--profile-file")) fail_usage("--profile needs --profile-file");
  operations::ConnectRequest request{
      .server = read_server(run), .route = read_route(args), .client = read_client(args)};
  if (args.has("--profile-file"))
    request.profile = spark::read_profile(args.text("--profile-file"), args.text("--profile", "default"));
  run.document.update({{"query_ready", false}, {"observation", nullptr}});
  const operations::Connection connection = operations::connect(run.call, request);
  run.document.update(
      {{"query_ready", true}, {"observation", output::readiness(connection, run.console.warnings(), run)}});
  run.say("{} is ready: {}.", connection.server.driver.app_id, connection.readiness.runtime.text());
  return 0;
}

}  // namespace

Command wait_command() {
  return {"connect server wait",
          "Wait until an executor answers a query",
          "It checks that the answer comes from this very server, and names what is in the way meanwhile. A "
          "timeout leaves the server running.",
          {"connect server wait server.json --timeout 5m",
           "connect server wait server.json --profile-file connect.toml --profile notebook"},
          server_argument() +
              Options{{"--profile-file", "FILE",
                       "Connect as this TOML file says (default: through the built-in tunnel)"},
                      {"--profile", "NAME", "The profile in that file (default: default)"},
                      python_option(),
                      token_option()} +
              cluster_options("60s"),
          run_wait};
}

}  // namespace sok::cli
