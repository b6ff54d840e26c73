#pragma once

#include <fmt/format.h>

#include <any>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/message.h"

namespace sok {

enum class ErrorCode { usage, api, operation, ownership, not_found, timeout, interrupted };

// Anything that ends an operation early. Layers attach what they know, such as findings or the state of a
// half-made server, as it passes through them.
class Failure : public std::runtime_error {
 public:
  Failure(ErrorCode error_code, Message words)
      : std::runtime_error(words.text()), code(error_code), message(std::move(words)) {}

  template <typename Payload>
  Payload& attach(Payload payload) {
    if (auto* earlier = find<Payload>()) return *earlier = std::move(payload);
    return *std::any_cast<Payload>(&payloads_.emplace_back(std::move(payload)));
  }

  // Null if nothing of this type is attached.
  template <typename Payload>
  [[nodiscard]] const Payload* find() const {
    for (const std::any& each : payloads_) {
      if (const auto* payload = std::any_cast<Payload>(&each)) return payload;
    }
    return nullptr;
  }
  template <typename Payload>
  [[nodiscard]] Payload* find() {
    return const_cast<Payload*>(std::as_const(*this).find<Payload>());
  }

  // Keeps the code and the payloads.
  void reword(Message words) {
    static_cast<std::runtime_error&>(*this) = std::runtime_error(words.text());
    message = std::move(words);
  }

  ErrorCode code;
  Message message;

 private:
  std::vector<std::any> payloads_;
};

class Error : public Failure {
 public:
  using Failure::Failure;
};

// Not an Error, so that no handler for errors can start a rollback on Ctrl-C.
class Interrupted : public Failure {
 public:
  Interrupted() : Failure(ErrorCode::interrupted, "interrupted") {}
};

template <typename... Values>
[[noreturn]] void fail(ErrorCode code, Pattern<sizeof...(Values)> pattern, const Values&... values) {
  throw Error(code, phrase(pattern, values...));
}

template <typename... Values>
[[noreturn]] void fail_usage(Pattern<sizeof...(Values)> pattern, const Values&... values) {
  fail(ErrorCode::usage, pattern, values...);
}

}  // namespace sok
