#include "cli/invocation.h"

#include <unistd.h>

#include <cerrno>

#include "base/times.h"
#include "kube/names.h"

namespace sok::cli {
namespace {

std::optional<Millis> parse_timeout(const Arguments& args) {
  if (!args.has("--timeout")) return std::nullopt;
  const std::string text = args.text("--timeout");
  const bool plain = text.find_first_not_of("0123456789.") == std::string::npos;
  const double seconds =
      plain ? kube::parse_quantity(text).value_or(0) : static_cast<double>(parse_duration(text).value_or(0));
  if (seconds < 0.001 || seconds > 2'592'000)
    fail_usage("--timeout \"{}\": must be seconds above 0, or a time such as 5m, up to 30d", text);
  return Millis(static_cast<std::int64_t>(seconds * 1000));
}

}  // namespace

Option namespace_option() {
  return {"--namespace", "NAME", "The namespace (default: the context's)", Need::optional, "Options", "-n"};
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
      document({{"schema_version", 1},
                {"operation", replace_all(command.path, " ", "_")},
                {"namespace", nullptr},
                {"error", nullptr}}),
      json_(args.choice("--output", {"text", "json"}) == "json"),
      timeout_(parse_timeout(args)) {
  if (args.has("--namespace") && !kube::is_dns_label(args.text("--namespace"))) {
    fail_usage("--namespace \"{}\": must be up to 63 lowercase letters, digits and inner hyphens",
               args.text("--namespace"));
  }
}

kube::Api& Invocation::api() {
  if (!api_) {
    kube::Api::Trace trace;
    if (args.has("--verbose")) trace = [this](const std::string& line) { console.note(line); };
    api_ = std::make_unique<kube::Api>(kube::load_config(selection()), trace);
  }
  return *api_;
}

std::string Invocation::choose_namespace(const std::string& preferred) {
  std::string name = args.text("--namespace", preferred);
  if (name.empty()) name = api().config().namespace_name;
  if (!kube::is_dns_label(name)) fail_usage("the context's namespace \"{}\" is not a valid name", name);
  document["namespace"] = name;
  return name;
}

Context Invocation::timed_context(Millis usual_timeout) const {
  return Context(signals.token()).within(timeout_.value_or(usual_timeout));
}

Context Invocation::cluster_context(Millis usual_timeout) {
  const Context context = timed_context(usual_timeout);
  const bool interactive = api().log_in(context);
  return interactive ? timed_context(usual_timeout) : context;
}

std::string Invocation::command_line(const std::string& words) const {
  std::string line = "spark-on-k8s " + words;
  const std::string space = text_at(document, "namespace");
  if (!space.empty() && (!api_ || space != api_->config().namespace_name)) line += " -n " + space;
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
  document["warnings"] = console.warnings();
  // In ASCII, so that no control character reaches a terminal.
  write(document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

}  // namespace sok::cli
