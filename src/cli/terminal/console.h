#pragma once

#include <mutex>
#include <set>
#include <string>

#include "base/context.h"
#include "base/json.h"
#include "server/progress.h"

namespace sok::cli {

// Everything that goes to standard error: progress, findings, warnings and errors.
class Console : public server::Progress {
 public:
  Console();

  void stage(const std::string& name) override;
  void transfer(const std::string& state) override { status(state); }
  // Shows each finding once.
  void finding(const diagnosis::Finding& finding) override;
  void note(const Message& message) override;
  void warning(const std::string& code, const Message& message) override;

  void error(const std::string& message);
  // A line that the next output replaces. Shown on a terminal only; empty clears it.
  void status(const std::string& text);
  void hide_stages() { show_stages_ = false; }

  Json warnings();

 private:
  [[nodiscard]] std::string paint(const char* colour, const std::string& text) const;
  void emit(const std::string& lines);
  void replace_status(const std::string& text);

  bool live_;
  bool colour_;
  bool show_stages_ = true;
  std::mutex mutex_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point stage_start_;
  std::string stage_;
  std::string status_;
  std::set<std::string> shown_;
  Json warnings_ = Json::array();
};

}  // namespace sok::cli
