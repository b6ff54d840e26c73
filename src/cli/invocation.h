#pragma once

#include <fmt/format.h>

#include "cli/parsing/command.h"
#include "cli/terminal/console.h"
#include "cli/terminal/signals.h"
#include "operations/call.h"

namespace sok::cli {

// --kubeconfig, --context, --output, --timeout and --verbose.
Options cluster_options(const std::string& usual_timeout);
Option namespace_option();
Option output_option();
Option timeout_option(const std::string& usual_timeout);

// One run of a command: its arguments, its call of an operation, and its output.
class Invocation : public Vocabulary {
 public:
  Invocation(const Command& command, Arguments arguments, Console& its_console, Signals& its_signals);

  const Arguments args;
  Console& console;
  Signals& signals;
  operations::Cluster cluster;
  operations::Call call;
  // The JSON document. A command first gives its fields the values that they keep after a failure.
  Json document;

  // A command line for the user to paste, aimed at the same cluster and namespace.
  [[nodiscard]] std::string command_line(const std::string& words) const;
  [[nodiscard]] std::string action(const Action& action) const override;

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
};

// The reader of standard output has left, as `head` does.
class OutputClosed : public Interrupted {};

}  // namespace sok::cli
