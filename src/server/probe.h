#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "spark/probe.h"

namespace sok::server {

enum class Proof {
  identity,  // that it is this server; it needs no executor, so it does not queue behind running work
  query,     // also that an executor answers
};

// What a server says about itself.
struct Runtime {
  std::string spark_version;
  std::optional<spark::ExecutorPython> python{};
  bool has_extension = false;
  bool takes_python = false;  // its sessions can get their client's Python
  StringMap warnings{};       // of its extension, by their codes

  // Empty if unknown.
  [[nodiscard]] std::string python_version() const { return python ? python->version : ""; }
  // Such as "Spark 4.3.0", with the image's Python if UDFs must use that.
  [[nodiscard]] std::string text() const;
};

// Tries to prove a server ready, again and again, in a thread of its own.
class Probe {
 public:
  Probe(spark::Target target, std::string app_id, Proof proof, std::function<void()> on_news);

  // How long to pause after a dial that finds no server. Until this is called, it does not dial.
  void dial_every(Millis pause) { dial_pause_ = pause; }
  [[nodiscard]] bool answered() const { return answered_; }
  // Nothing while it is still trying. Throws what ended it for good.
  std::optional<Runtime> result();
  std::string last_failure();
  // Spark's own error, if the latest query that reached it failed.
  std::string query_failure();

 private:
  void run(const Context& context);
  Runtime attempt(const Context& context);
  void note(std::string& failure, const Error& error);

  spark::Target target_;
  std::string app_id_;
  Proof proof_;
  std::function<void()> on_news_;
  std::atomic<Millis> dial_pause_ = Millis::max();
  std::atomic<bool> answered_ = false;
  std::mutex mutex_;
  std::optional<Runtime> runtime_;
  std::exception_ptr failure_;
  std::string last_failure_;
  std::string query_failure_;
  std::jthread thread_;
};

}  // namespace sok::server
