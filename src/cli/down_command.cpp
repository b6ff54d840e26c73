#include "cli/commands.h"
#include "cli/named_flags.h"
#include "cli/server_argument.h"
#include "plan/layout.h"

namespace sok::cli {
namespace {

int run_down(Invocation& call) {
  const std::string name = call.args.text("NAME", plan::ServerConfig().app_name);
  const server::NameStore store(call.api().config(), call.choose_namespace(), name);
  Json& document = call.document;
  document.update({{"name", name}, {"server", nullptr}, {"deletion", nullptr}});
  const auto record = store.record();
  if (!call.args.has("--namespace")) store.check_not_elsewhere();
  if (!record && plan::is_app_id(name)) refuse_to_delete_by_id(call, name);
  if (const auto handle = record ? store.handle(*record) : std::nullopt)
    document["server"] = handle->to_json();

  if (call.args.has("--detach")) {
    if (!record) store.refuse_unknown();
    const Descriptor lock = store.lock(call.timed_context(10s));
    store.forget();
    call.say("The name {} is forgotten. Its server {} was not touched.", name, record->app_id);
    return 0;
  }
  call.console.status("deleting " + name);
  document["deletion"] =
      server::take_down(call.api(), store, {call.args.has("--force")}, call.cluster_context(10min));
  call.say("{}: {}.", name, text_at(document, "deletion/message"));
  return 0;
}

}  // namespace

Command down_command() {
  return {"connect down",
          "Delete a named server, and wait until it is gone",
          "Its sessions end, and its stored options are forgotten.",
          {"connect down analysis"},
          Options{name_argument(),
                  namespace_option(),
                  {"--force", "", "Also delete a server that was attached, and may be someone else's"},
                  {"--detach", "", "Only forget the name, and leave the server running"}} +
              cluster_options("10m"),
          run_down};
}

}  // namespace sok::cli
