#pragma once

#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "kube/api.h"

namespace sok::cli {

// --kubeconfig, --context, --output, --timeout and --verbose.
Options cluster_options(const std::string& usual_timeout);
Option namespace_option();
Option output_option();
Option timeout_option(const std::string& usual_timeout);

// One run of a command: its arguments, its output, and a cluster connection that is made on first use.
class Invocation {
 public:
  Invocation(const Command& command, Arguments arguments, Console& its_console, Signals& its_signals);

  const Arguments args;
  Console& console;
  Signals& signals;
  // The JSON document. Commands fill it as they go, so that a failure keeps what is known.
  Json document;

  [[nodiscard]] kube::Selection selection() const {
    return {args.text("--kubeconfig"), args.text("--context")};
  }
  kube::Api& api();
  // --namespace, else `preferred`, else the context's.
  std::string choose_namespace(const std::string& preferred = "");
  // Logs in, then starts the clock for --timeout.
  Context cluster_context(Millis usual_timeout);
  [[nodiscard]] Context timed_context(Millis usual_timeout) const;
  // A command line for the user to paste, aimed at the same cluster and namespace.
  [[nodiscard]] std::string command_line(const std::string& words) const;

  [[nodiscard]] bool json() const { return json_; }
  // Writes a line of the text output; in JSON mode, nothing.
  template <typename... Args>
  void say(fmt::format_string<Args...> format, Args&&... values) {
    if (!json_) write(printable(fmt::format(format, std::forward<Args>(values)...)) + "\n");
  }
  // Writes bytes to standard output as they are.
  void write(std::string_view bytes);
  // Writes the document in JSON mode, the first time only.
  void publish();

 private:
  bool json_;
  bool published_ = false;
  std::optional<Millis> timeout_;
  std::unique_ptr<kube::Api> api_;
};

// The reader of standard output has left, as `head` does.
class OutputClosed : public Interrupted {};

}  // namespace sok::cli
