#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <stop_token>
#include <thread>

#include "base/descriptor.h"

namespace sok::cli {

// Turns SIGINT, SIGTERM and SIGHUP into a stop request. There is one per process.
class Signals {
 public:
  Signals();
  ~Signals();

  std::stop_token token();
  // Forgets the signals so far, for clean-up that the user asked to happen even after Ctrl-C.
  void rearm();
  // While `child` is not 0, signals are its business.
  void forward_to(pid_t child);

  // Whether a signal other than Ctrl-C has come.
  [[nodiscard]] bool asked_to_end() const { return asked_to_end_; }

 private:
  void dispatch();

  Pipe pipe_;
  std::mutex mutex_;
  std::stop_source stop_;
  pid_t child_ = 0;
  int unheeded_ = 0;
  std::atomic<bool> asked_to_end_ = false;
  std::jthread thread_;
};

}  // namespace sok::cli
