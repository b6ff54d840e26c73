#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "diagnosis/evidence.h"
#include "kube/api.h"
#include "server/identity.h"

namespace sok::server {

// Keeps an up-to-date view of a server's pods, in threads of its own.
class Monitor {
 public:
  enum class Scope { driver, all_pods };
  Monitor(kube::Api& api, Driver identity, Json driver, Scope scope);

  // True after a change or wake(); false after `limit`, or when the context ends.
  bool wait_for_change(Millis limit, const Context& context);
  void wake();

  // Copies the pods into `evidence`. The driver is null once it is gone.
  void read(diagnosis::Evidence& evidence);

 private:
  void follow_driver(const std::stop_token& stop);
  void follow_executors(const std::stop_token& stop);
  void record_executor(const Json& pod, bool deleted);
  void change(const std::function<void()>& edit);

  kube::Api& api_;
  Driver identity_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool fresh_ = false;
  Json driver_;
  std::map<std::string, Json> executors_;
  std::map<std::string, Json> failed_executors_;
  StringMap unreadable_;
  std::jthread driver_thread_;
  std::jthread executor_thread_;
};

}  // namespace sok::server
