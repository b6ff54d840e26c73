#include "cli/commands.h"
#include "cli/server_argument.h"
#include "diagnosis/evidence.h"
#include "diagnosis/pod_state.h"
#include "kube/logs.h"
#include "server/inspect.h"

namespace sok::cli {
namespace {

Json find_executor(kube::Api& api, const server::Run& run, std::int64_t number, const Context& context) {
  Strings others;
  for (const Json& pod :
       api.list(kube::pods(run.namespace_name), diagnosis::executors_of(run.app_id), context)) {
    if (!kube::is_owned_by(pod, run.driver_uid)) continue;
    if (kube::label_of(pod, "spark-exec-id") == std::to_string(number)) return pod;
    others.push_back(kube::label_of(pod, "spark-exec-id"));
  }
  fail(ErrorCode::not_found, "the server has no executor {} (Spark deletes those that end); it has {}",
       number, others.empty() ? "none" : join(others, ", "));
}

int run_logs(Invocation& call) {
  const bool follow = call.args.has("--follow");
  if (follow && call.json()) fail_usage("--follow has no end, so it cannot be one JSON document");
  const auto executor = call.args.integer("--executor", 1, INT32_MAX);
  const auto tail = call.args.integer("--tail", 0, INT32_MAX);
  const server::Handle handle = choose_server(call).handle;
  const Context context = call.cluster_context(10s);
  Json pod = server::inspect(call.api(), handle, context).driver();
  if (pod.is_null())
    fail(ErrorCode::not_found, "the driver of {} does not exist in context {}", handle.run.app_id,
         call.api().config().context_name);
  if (executor) pod = find_executor(call.api(), handle.run, *executor, context);

  Json lines = Json::array();
  kube::read_log(call.api(), pod, {text_at(diagnosis::spark_container(pod), "name"), tail, follow},
                 follow ? context.unlimited() : context, [&](std::string_view line) {
                   if (call.json()) lines.push_back(line);
                   call.say("{}", line);
                 });
  call.document.update({{"pod", kube::name_of(pod)}, {"lines", lines}});
  return 0;
}

}  // namespace

Command logs_command() {
  return {"connect server logs",
          "Print the driver's or an executor's log",
          "A stopped driver keeps its log until it is deleted.",
          {"connect server logs analysis --follow", "connect server logs analysis --executor 1 --tail 50"},
          server_argument() +
              Options{{"--follow", "", "Keep printing as the log grows", Need::optional, "Options", "-f"},
                      {"--executor", "N", "The executor's number, as in the Spark UI"},
                      {"--tail", "N", "Start with the last N lines"}} +
              cluster_options("10s"),
          run_logs};
}

}  // namespace sok::cli
