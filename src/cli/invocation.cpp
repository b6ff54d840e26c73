#include "cli/invocation.h"

#include <unistd.h>

#include <cerrno>

namespace sok::cli {
namespace {

kube::Api::Trace trace_for(const Arguments& args, Console& console) {
  if (!args.has("--verbose")) return {};
  return [&console](const std::string& line) { console.note(line); };
}

}  // namespace

Option namespace_option() {
  return {"--namespace",  "NAME",    "The namespace (default: that of your defaults.yaml, or the context's)",
          Need::optional, "Options", "-n"};
}

Option output_option() {
  return {"--output",     "FORMAT",  "text, or json for one document on standard output",
          Need::optional, "General", "-o"};
}

Option timeout_option(const std::string& usual_timeout) {
  return {"--timeout", "TIME",
          fmt::format("Give up after this many seconds, or a time such as 5m (default: {})", usual_timeout),
          Need::optional, "General"};
}

Options cluster_options(const std::string& usual_timeout) {
  return {
      {"--kubeconfig", "FILE", "The kubeconfig (default: as kubectl finds it)", Need::optional, "General"},
      {"--context", "NAME", "The kubeconfig context", Need::optional, "General"},
      output_option(),
      timeout_option(usual_timeout),
      {"--verbose", "", "Print each Kubernetes request, without credentials", Need::optional, "General",
       "-v"}};
}

Invocation::Invocation(const Command& command, Arguments arguments, Console& its_console,
                       Signals& its_signals)
    : args(std::move(arguments)),
      console(its_console),
      signals(its_signals),
      cluster({args.text("--kubeconfig"), args.text("--context")}, trace_for(args, console)),
      call{cluster, console, signals.token()},
      document({{"schema_version", 1},
                {"operation", replace_all(command.path, " ", "_")},
                {"namespace", nullptr},
                {"error", nullptr}}),
      json_(args.choice("--output", {"text", "json"}) == "json") {
  if (args.has("--timeout")) call.timeout = operations::parse_timeout(args.text("--timeout"));
  if (args.has("--namespace")) call.choose_namespace(args.text("--namespace"));
}

std::string Invocation::action(const Action& action) const {
  return action.verb == Action::delete_by_id ? command_line("app delete --app-id " + action.server)
                                             : Vocabulary::action(action);
}

std::string Invocation::command_line(const std::string& words) const {
  std::string line = "spark-on-k8s " + words;
  const std::string& space = call.subject.namespace_name;
  if (!space.empty() && space != cluster.known_namespace()) line += " -n " + space;
  for (const char* flag : {"--kubeconfig", "--context"}) {
    if (args.has(flag)) line += fmt::format(" {} {}", flag, shell_word(args.text(flag)));
  }
  return line;
}

void Invocation::write(std::string_view bytes) {
  console.status("");
  if (write_all(STDOUT_FILENO, bytes)) return;
  if (errno == EPIPE) throw OutputClosed();
  fail(ErrorCode::operation, "cannot write to standard output: {}", errno_text());
}

void Invocation::publish() {
  if (!json_ || std::exchange(published_, true)) return;
  document["namespace"] = text_or_null(call.subject.namespace_name);
  if (call.subject.server) document["server"] = call.subject.server->to_json();
  if (!call.subject.name.empty()) document["name"] = call.subject.name;
  document["warnings"] = console.warnings();
  // In ASCII, so that no control character reaches a terminal.
  write(document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

}  // namespace sok::cli
