#include "admin/doctor.h"
#include "cli/commands.h"
#include "cli/server_flags.h"

namespace sok::cli {
namespace {

int run_doctor(Invocation& call) {
  plan::ServerOptions options = read_server_options(call.args);
  if (options.text("image").empty()) options.set("image", "apache/spark");  // no check here pulls it
  plan::ServerConfig config = options.resolve();
  config.namespace_name = call.choose_namespace(config.namespace_name);
  call.document["checks"] = nullptr;
  const Json checks = admin::examine(call.api(), config, call.cluster_context(60s));
  call.document["checks"] = checks;

  Strings failed;
  for (const Json& check : checks) {
    const std::string name = replace_all(text_at(check, "name"), "_", " ");
    call.say("{:<12} {:<16} {}", replace_all(text_at(check, "status"), "_", " "), name,
             text_at(check, "detail"));
    if (!check["finding"].is_null()) call.say("{:<29} next: {}", "", text_at(check, "finding/next_step"));
    if (check["status"] == "failed") failed.push_back(name);
  }
  if (!failed.empty()) fail(ErrorCode::operation, "these checks failed: {}", join(failed, ", "));
  return 0;
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Check that a server could start, without creating one",
          "It checks the connection, your rights, the service account, admission of both kinds of pod, and "
          "the quota.",
          {"doctor -n spark", "doctor --file server.yaml --executors 8"},
          server_flags() + cluster_options("60s"),
          run_doctor};
}

}  // namespace sok::cli
