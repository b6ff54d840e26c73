#include "cli/commands/all.h"
#include "cli/invocation.h"
#include "output/documents.h"

namespace sok::cli {
namespace {

Options app_options() {
  return Options{{"--app-id", "ID", "The application ID, as `connect server list` shows it", Need::required},
                 namespace_option()} +
         cluster_options("10s");
}

operations::AppChoice read_app(const Arguments& args) {
  return {args.text("--app-id"), args.text("--namespace")};
}

int run_diagnose(Invocation& run) {
  run.document.update({{"app_id", run.args.text("--app-id")}, {"findings", nullptr}});
  const operations::Diagnosis report = operations::diagnose(run.call, read_app(run.args));
  run.document.update(output::to_json(report, run));
  for (const diagnosis::Finding& finding : report.findings)
    run.say("{}\n", output::finding_text(finding, run));
  run.say("{}The server is {}. Pods inspected: {}; events: {}.",
          report.findings.empty() ? "No fault was found. " : "", name_of(report.status),
          report.inspected_pods, report.inspected_events);
  return 0;
}

int run_app_delete(Invocation& run) {
  run.document.update({{"app_id", run.args.text("--app-id")}, {"deletion", nullptr}});
  const auto [driver, deletion] = operations::remove_app(run.call, read_app(run.args));
  run.document.update(
      {{"driver_pod", driver.pod}, {"driver_uid", driver.uid}, {"deletion", output::to_json(deletion, run)}});
  run.say("{}: {}.", driver.app_id, deletion.message);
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
