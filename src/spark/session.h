#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/context.h"
#include "base/error.h"
#include "spark/profile.h"

namespace spark::connect {
class DataType;
class ExecuteResponse;
class Plan;
}  // namespace spark::connect

namespace sok::spark {

namespace wire = ::spark::connect;

// No Connect server answered, which during start-up means "not yet".
class Unreachable : public Error {
 public:
  explicit Unreachable(const std::string& message) : Error(ErrorCode::operation, message) {}
};

// Spark took the request and failed it.
class SparkError : public Error {
 public:
  explicit SparkError(const std::string& message) : Error(ErrorCode::operation, message) {}
};

// One Spark Connect session. Ending it interrupts its queries and releases it on the server.
class Session {
 public:
  explicit Session(const Target& target);
  ~Session();

  std::string spark_version(const Context& context);
  std::string setting(const std::string& key, const Context& context);
  void configure(const StringMap& settings, const Context& context);
  wire::DataType schema(const wire::Plan& plan, const Context& context);
  void execute(const wire::Plan& plan, const Context& context,
               const std::function<void(const wire::ExecuteResponse&)>& on_response);

 private:
  class Channel;
  std::unique_ptr<Channel> channel_;
};

// Spark's message without the Java stack or the query plan.
std::string without_stack(std::string_view message);

}  // namespace sok::spark
