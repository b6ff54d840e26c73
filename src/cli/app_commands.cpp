#include "admin/report.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "server/inspect.h"
#include "server/remove.h"

namespace sok::cli {
namespace {

Options app_options() {
  return Options{{"--app-id", "ID", "The application ID, as `connect server list` shows it", Need::required},
                 namespace_option()} +
         cluster_options("10s");
}

int run_diagnose(Invocation& call) {
  const std::string app_id = call.args.text("--app-id");
  call.document.update({{"app_id", app_id}, {"findings", nullptr}});
  const std::string space = call.choose_namespace();
  const Json report = admin::diagnose_app(call.api(), space, app_id, call.cluster_context(10s));
  call.document.update(report);
  for (const Json& finding : report["findings"]) call.say("{}\n", finding_text(finding));
  call.say("{}The server is {}. Pods inspected: {}; events: {}.",
           report["findings"].empty() ? "No fault was found. " : "", text_at(report, "status"),
           text_at(report, "inspected_pods"), text_at(report, "inspected_events"));
  return 0;
}

int run_app_delete(Invocation& call) {
  const std::string app_id = call.args.text("--app-id");
  call.document.update({{"app_id", app_id}, {"deletion", nullptr}});
  const std::string space = call.choose_namespace();
  const Context context = call.cluster_context(10s);
  const Json driver = server::find_driver(call.api(), space, app_id, context);
  call.document.update({{"driver_pod", kube::name_of(driver)}, {"driver_uid", kube::uid_of(driver)}});
  call.document["deletion"] = server::delete_driver(call.api(), driver, context);
  call.say("{}: {}.", app_id, text_at(call.document, "deletion/message"));
  return 0;
}

}  // namespace

Command diagnose_command() {
  return {"app diagnose",
          "Say why a server does not work",
          "It reads the driver, its executors, their events and the end of the driver's log.",
          {"app diagnose -n spark --app-id APP_ID"},
          app_options(),
          run_diagnose};
}

Command app_delete_command() {
  return {"app delete",
          "Delete a server whose receipt is lost",
          "It deletes the one driver with this ID, whoever made it, and so ends all of its sessions.",
          {"app delete -n spark --app-id APP_ID"},
          app_options(),
          run_app_delete};
}

}  // namespace sok::cli
