#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "base/descriptor.h"
#include "base/json.h"
#include "bridge/python_words.h"
#include "server/progress.h"

namespace sok::bridge {

// The binary's end of its talk with the Python package. One line of JSON comes in on standard input. Lines
// of JSON go out, each with an `event`: stage, note, finding and warning, then one result or error.
class Channel : public server::Progress {
 public:
  explicit Channel(const std::stop_token& outer) : on_outer_stop_(outer, [this] { stop_.request_stop(); }) {}

  [[nodiscard]] std::stop_token stop() const { return stop_.get_token(); }
  [[nodiscard]] const Vocabulary& words() const { return words_; }
  // True if the caller went away without a word.
  [[nodiscard]] bool caller_died() const { return caller_died_; }
  void use_words(PythonWords::Nesting nesting) { words_.nesting = nesting; }

  // From then on, more input, the end of input or the caller's death is an interruption.
  Json read_request();

  void stage(const std::string& name) override;
  void transfer(const std::string& state) override { stage(state); }
  void finding(const diagnosis::Finding& finding) override;
  void note(const Message& message) override;
  void warning(const std::string& code, const Message& message) override;
  void send(const char* event, Json fields);
  // For a tunnel: later output is dropped, and not waited with, if no one reads it.
  static void stop_blocking();

  Json warnings();

 private:
  void watch_caller(pid_t caller, const std::stop_token& stop);

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_outer_stop_;
  std::atomic<bool> caller_died_ = false;
  PythonWords words_;
  std::mutex mutex_;
  std::string stage_;
  Json warnings_ = Json::array();
  Descriptor input_;
  Pipe wake_;
  std::jthread watcher_;
};

}  // namespace sok::bridge
