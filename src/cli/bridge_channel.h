#pragma once

#include <mutex>
#include <thread>

#include "cli/signals.h"
#include "server/progress.h"

namespace sok::cli {

// The binary's end of its talk with the Python package. One line of JSON comes in on standard input. Lines
// of JSON go out, each with an `event`: stage, note, finding and warning, then one result or error.
class BridgeChannel : public server::Progress {
 public:
  explicit BridgeChannel(Signals& signals) : signals_(signals) {}

  // From then on, more input, the end of input or the caller's death is an interruption.
  Json read_request();

  void stage(const std::string& name) override;
  void finding(const diagnosis::Finding& finding) override;
  void note(const std::string& message) override;
  void warning(const std::string& code, const std::string& message) override;
  void send(const char* event, Json fields);
  // For a tunnel: later output is dropped, and not waited with, if no one reads it.
  static void stop_blocking();

  Json warnings();

 private:
  void watch_caller(pid_t caller, const std::stop_token& stop);

  Signals& signals_;
  std::mutex mutex_;
  std::string stage_;
  Json warnings_ = Json::array();
  Descriptor input_;
  Pipe wake_;
  std::jthread watcher_;
};

// The message with Python's keywords in place of flags. Quoted text and commands stay as they are.
std::string in_python_terms(const std::string& message);

}  // namespace sok::cli
