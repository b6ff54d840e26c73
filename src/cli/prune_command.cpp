#include "admin/prune.h"
#include "base/times.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/table.h"

namespace sok::cli {
namespace {

int run_prune(Invocation& call) {
  const Arguments& args = call.args;
  const auto age = parse_duration(args.text("--older-than", "0"));
  if (!age)
    fail_usage("--older-than \"{}\": must be seconds, or a time such as 12h or 7d",
               args.text("--older-than"));
  if (args.has("--include-active") && *age == 0)
    fail_usage("--include-active needs --older-than with a positive age");
  const admin::PruneRequest request{call.choose_namespace(), *age, args.has("--include-active"),
                                    args.has("--delete")};
  call.document["items"] = nullptr;
  const bool succeeded = admin::prune(call.api(), request, call.document, call.cluster_context(10s));

  std::vector<Strings> rows = {{"APP ID", "PHASE", "REASON", "AGE", "ACTION"}};
  for (const Json& item : call.document["items"]) {
    rows.push_back({text_at(item, "app_id"), text_at(item, "phase"), text_at(item, "reason"),
                    format_duration(number_at(item, "age_seconds")),
                    replace_all(text_at(item, "action"), "_", " ") +
                        (item["error"].is_null() ? "" : ": " + text_at(item, "error"))});
  }
  if (rows.size() == 1) {
    call.say("Nothing to prune in namespace {}.", request.namespace_name);
  } else {
    call.say("{}{}", trim(format_table(rows)),
             request.remove ? "" : "\nNothing was deleted; add --delete to do so.");
  }
  if (!succeeded) fail(ErrorCode::api, "not every driver could be deleted");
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
