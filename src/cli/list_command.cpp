#include "base/times.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/table.h"
#include "server/listing.h"

namespace sok::cli {
namespace {

std::string servers_table(const Json& items, bool everywhere, bool wide) {
  std::vector<Strings> rows = {{"APP ID", "STATUS", "AGE", "CREATED", "SPARK", "IMAGE"}};
  if (wide) rows[0].insert(rows[0].end() - 1, {"EXECUTORS", "CPU", "MEMORY", "GPUS"});
  if (everywhere) rows[0].insert(rows[0].begin(), "NAMESPACE");
  for (const Json& item : items) {
    Strings row = {text_at(item, "app_id"),
                   item["stop_reason"] == "idle" ? "stopped: idle" : text_at(item, "status"),
                   format_duration(number_at(item, "age_seconds")),
                   text_at(item, "created_at"),
                   item["spark_version"].is_null() ? "-" : text_at(item, "spark_version"),
                   text_at(item, "image")};
    if (wide) {
      const std::int64_t running = number_at(item, "executors/running");
      row.insert(row.end() - 1,
                 {fmt::format("{}/{}", running,
                              std::max(number_at(item, "executors/wanted"),
                                       running + number_at(item, "executors/pending"))),
                  fmt::format("{:g}", at(item, "resources/cpu").get<double>()),
                  text_at(item, "resources/memory_mib") + "Mi", text_at(item, "resources/gpus")});
    }
    if (everywhere) row.insert(row.begin(), text_at(item, "namespace"));
    rows.push_back(std::move(row));
  }
  return format_table(std::move(rows));
}

int run_list(Invocation& call) {
  const bool everywhere = call.args.has("--all-namespaces");
  const bool wide = call.args.has("--wide");
  if (everywhere && call.args.has("--namespace"))
    fail_usage("--all-namespaces and --namespace exclude each other");
  call.document["items"] = nullptr;
  const std::string space = everywhere ? "" : call.choose_namespace();
  const Json& items = call.document["items"] =
      server::list_servers(call.api(), space, wide, call.cluster_context(10s));
  if (items.empty()) {
    call.say("No servers in {} of context {}.", everywhere ? "any namespace" : "namespace " + space,
             call.api().config().context_name);
  } else if (!call.json()) {
    call.write(servers_table(items, everywhere, wide));
  }
  return 0;
}

}  // namespace

Command list_command() {
  return {"connect server list",
          "List the servers in a namespace",
          "It goes by labels, so it shows everyone's servers and proves no ownership.",
          {"connect server list -n spark", "connect server list -A --wide"},
          Options{namespace_option(),
                  {"--all-namespaces", "", "Look in every namespace", Need::optional, "Options", "-A"},
                  {"--wide", "", "Add executors, and the CPU, memory and GPUs that each server holds"}} +
              cluster_options("10s"),
          run_list};
}

}  // namespace sok::cli
