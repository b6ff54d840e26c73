#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"

namespace sok::cli {
namespace {

void announce(Invocation& run, const operations::Created& created, const Path& receipt) {
  const server::Driver& driver = created.server.driver;
  run.say("Created {} in namespace {}.\nEndpoint: {}", driver.app_id, driver.namespace_name,
          created.server.endpoint());
  if (!created.reachable_in_cluster) {
    run.console.note(
        "The in-cluster endpoint refuses connections, because this server is reached by port-forward only. "
        "Create it with --access token or --access open to let pods in.");
  }
  if (receipt.empty()) {
    run.say("No --receipt-file was given. To use it: {}",
            run.command_line("connect up --attach " + driver.app_id));
  } else {
    run.say("It is still starting. Next: {}",
            run.command_line("connect server wait " + shell_word(receipt.string())));
  }
  run.publish();
}

int run_create(Invocation& run) {
  const operations::CreateRequest request{read_description(run.args), run.args.text("--receipt-file")};
  run.document.update({{"server", nullptr}, {"endpoint", nullptr}, {"query_ready", false}});
  const operations::Created created = operations::create(run.call, request);
  run.document.update({{"endpoint", created.server.endpoint()}, {"access", created.access}});
  try {
    announce(run, created, request.receipt);
  } catch (const Failure&) {  // standard output is full or closed, and may have been the only record
    const std::string& app_id = created.server.driver.app_id;
    run.console.note(
        phrase("Created {}. To delete it: {}", app_id, run.action({Action::delete_by_id, app_id})));
    throw;
  }
  return 0;
}

}  // namespace

Command create_command() {
  return {
      "connect server create",
      "Create a server and save its receipt",
      "It returns once Kubernetes has accepted the driver and its Services; `wait` proves that it answers.",
      {"connect server create --image apache/spark:4.3.0 -n spark --receipt-file server.json"},
      Options{
          {"--receipt-file", "FILE", "A new file for the server's identity, which the other commands take"}} +
          server_flags() + cluster_options("10s"),
      run_create};
}

}  // namespace sok::cli
