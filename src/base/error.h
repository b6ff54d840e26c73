#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

#include "base/json.h"

namespace sok {

enum class ErrorCode { usage, api, operation, ownership, not_found, timeout, interrupted };

// Anything that ends an operation early. Layers add to `details` (phase, partial identity, findings)
// as it passes through them.
class Failure : public std::runtime_error {
 public:
  Failure(ErrorCode error_code, const std::string& message) : std::runtime_error(message), code(error_code) {}

  ErrorCode code;
  Json details = Json::object();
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

template <typename... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorCode::usage, format, std::forward<Args>(args)...);
}

}  // namespace sok
