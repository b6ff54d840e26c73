#include "cli/commands.h"
#include "cli/server_flags.h"
#include "plan/layout.h"
#include "server/create.h"

namespace sok::cli {
namespace {

// The server exists by now, so a failure must leave its identity in the user's hands.
void save_receipt(Invocation& call, const Path& path, const server::Handle& handle) {
  try {
    publish_new_file(path, server::receipt_text(handle));
  } catch (const Error& error) {
    call.document["phase"] = "receipt";
    call.document["receipt_error"] = error.what();
    call.document["cleanup"] = {{"status", "not_attempted"},
                                {"reason", "the server is whole; only its receipt is missing"}};
    fail(ErrorCode::operation, "{}. The server was created; save this as its receipt:\n{}or delete it: {}",
         error.what(), server::receipt_text(handle),
         call.command_line("app delete --app-id " + handle.run.app_id));
  }
}

void announce(Invocation& call, const plan::ServerConfig& config, const server::Handle& handle,
              const Path& receipt) {
  call.say("Created {} in namespace {}.\nEndpoint: {}", handle.run.app_id, config.namespace_name,
           handle.endpoint());
  if (config.access == "tunnel") {
    call.console.note(
        "The in-cluster endpoint refuses connections, because this server is reached by port-forward only. "
        "Create it with --access token or --access open to let pods in.");
  }
  if (receipt.empty()) {
    call.say("No --receipt-file was given. To use it: {}",
             call.command_line("connect up --attach " + handle.run.app_id));
  } else {
    call.say("It is still starting. Next: {}",
             call.command_line("connect server wait " + shell_word(receipt.string())));
  }
  call.publish();
}

int run_create(Invocation& call) {
  const plan::ServerConfig config = read_server_config(call);
  const Path receipt = call.args.text("--receipt-file");
  Json& document = call.document;
  document.update({{"server", nullptr}, {"endpoint", nullptr}, {"query_ready", false}});
  if (receipt == "-")
    fail_usage("--receipt-file \"-\": must be a file; --output json prints the same identity");
  try {
    if (!receipt.empty()) check_publishable(receipt);
  } catch (const Error& error) {
    fail_usage("--receipt-file: {}; nothing was created", error.what());
  }
  server::warn_of_credentials(config, call.console);

  const Context context = call.cluster_context(10s);
  const server::Handle handle =
      server::create_server(call.api(), config, plan::random_app_id(config.app_name), context);
  document["server"] = handle.to_json();
  document["endpoint"] = handle.endpoint();
  document["access"] = config.access;
  if (!receipt.empty()) save_receipt(call, receipt, handle);

  try {
    announce(call, config, handle, receipt);
  } catch (const Failure&) {  // standard output is full or closed, and may have been the only record
    call.console.note(fmt::format("Created {}. To delete it: {}", handle.run.app_id,
                                  call.command_line("app delete --app-id " + handle.run.app_id)));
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
