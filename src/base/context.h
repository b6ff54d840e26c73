#pragma once

#include <chrono>
#include <stop_token>
#include <string_view>

namespace sok {

using Clock = std::chrono::steady_clock;
using Millis = std::chrono::milliseconds;
using namespace std::chrono_literals;

// How long an operation may take, and the means to interrupt it.
class Context {
 public:
  Context() = default;
  explicit Context(std::stop_token stop) : stop_(std::move(stop)) {}

  // Keeps the earlier of the two deadlines.
  [[nodiscard]] Context within(Millis limit) const;
  [[nodiscard]] Context unlimited() const { return Context(stop_); }

  [[nodiscard]] const std::stop_token& stop() const { return stop_; }
  [[nodiscard]] bool limited() const { return deadline_ != Clock::time_point::max(); }
  [[nodiscard]] bool expired() const { return Clock::now() >= deadline_; }
  [[nodiscard]] Millis remaining(Millis at_most) const;

  // Throws Interrupted, or a timeout that says "timed out " and `doing`.
  void check(std::string_view doing) const;
  void sleep(Millis duration, std::string_view doing) const;

 private:
  Clock::time_point deadline_ = Clock::time_point::max();
  std::stop_token stop_;
};

}  // namespace sok
