#include <future>

#include "cli/commands.h"
#include "cli/server_argument.h"
#include "server/local_python.h"
#include "server/ready.h"

namespace sok::cli {
namespace {

int run_wait(Invocation& call) {
  const Arguments& args = call.args;
  if (args.has("--profile") && !args.has("--profile-file")) fail_usage("--profile needs --profile-file");
  const server::Handle handle = choose_server(call).handle;
  call.document.update({{"query_ready", false}, {"observation", nullptr}});
  std::optional<server::Link> link;
  if (args.has("--profile-file"))
    link.emplace(
        spark::read_profile(args.text("--profile-file"), args.text("--profile", "default")).target());

  const Context context = call.cluster_context(60s);
  auto asking =
      std::async(std::launch::async, server::ask_local_python, args.text("--python"), context).share();
  if (args.has("--python")) asking.get();  // a wrong one must fail now, not after the wait
  const server::Inspection inspection = server::inspect_whole(call.api(), handle, context);
  if (!link) {
    link.emplace(call.api(), handle, inspection.driver(),
                 server::LinkOptions{args.text("--token-env", server::kDefaultTokenVariable)}, call.console);
  }
  server::Readiness ready = server::wait_until_ready(call.api(), handle, inspection, *link,
                                                     server::Proof::query, call.console, context);

  const server::LocalPython& python = asking.get();
  server::warn_of_mismatches(python, ready.runtime, call.console);
  ready.observation["client_version"] = text_or_null(python.pyspark_version);
  ready.observation["warnings"] = call.console.warnings();
  call.document.update({{"query_ready", true}, {"observation", ready.observation}});
  call.say("{} is ready: {}.", handle.run.app_id, ready.runtime.text());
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
