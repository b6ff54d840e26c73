#include "base/times.h"
#include "cli/commands/all.h"
#include "cli/invocation.h"
#include "cli/terminal/table.h"
#include "output/documents.h"

namespace sok::cli {
namespace {

int run_prune(Invocation& run) {
  const Arguments& args = run.args;
  const auto age = parse_duration(args.text("--older-than", "0"));
  if (!age)
    fail_usage("--older-than \"{}\": must be seconds, or a time such as 12h or 7d",
               args.text("--older-than"));
  const admin::PruneRequest request{args.text("--namespace"), *age, args.has("--include-active"),
                                    args.has("--delete")};
  run.document.update(
      {{"dry_run", !request.remove},
       {"criteria", {{"older_than_seconds", *age}, {"include_active", request.include_active}}},
       {"items", nullptr}});
  const admin::PruneReport report = operations::prune(run.call, request);
  run.document.update(output::to_json(report));

  std::vector<Strings> rows = {{"APP ID", "PHASE", "REASON", "AGE", "ACTION"}};
  for (const auto& [driver, state, action, error] : report.items) {
    rows.push_back({driver.app_id, state.phase, state.stop_reason,
                    format_duration(state.age_seconds.value_or(0)),
                    replace_all(action, "_", " ") + (error.empty() ? "" : ": " + error)});
  }
  if (report.items.empty()) {
    run.say("Nothing to prune in namespace {}.", run.call.subject.namespace_name);
  } else {
    run.say("{}{}", trim(format_table(rows)),
            request.remove ? "" : "\nNothing was deleted; add --delete to do so.");
  }
  if (std::ranges::any_of(report.items, [](const auto& item) { return !item.error.empty(); }))
    fail(ErrorCode::api, "not every driver could be deleted");
  return 0;
}

}  // namespace

Command prune_command() {
  return {"apps prune",
          "Find, and on request delete, stopped drivers",
          "Without --delete it only reports.",
          {"apps prune -n spark", "apps prune -n spark --older-than 7d --include-active --delete"},
          Options{namespace_option(),
                  {"--older-than", "TIME", "Only drivers created at least this long ago: seconds, or 7d"},
                  {"--include-active", "", "Also running ones; this needs --older-than"},
                  {"--delete", "", "Delete them"}} +
              cluster_options("10s"),
          run_prune};
}

}  // namespace sok::cli
