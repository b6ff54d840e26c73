#include "server/probe.h"

#include "base/text.h"
#include "plan/layout.h"

namespace sok::server {

std::string Runtime::text() const {
  return "Spark " + spark_version + (python && !takes_python ? ", Python " + python->version : "");
}

Probe::Probe(spark::Target target, std::string app_id, Proof proof, std::function<void()> on_news)
    : target_(std::move(target)),
      app_id_(std::move(app_id)),
      proof_(proof),
      on_news_(std::move(on_news)),
      // The owner keeps the deadline, so that a timeout can carry its findings.
      thread_([this](const std::stop_token& stop) { run(Context(stop)); }) {}

Runtime Probe::attempt(const Context& context) {
  spark::Session session(target_);
  const std::string remote = session.setting("spark.app.id", context);
  if (remote != app_id_) {
    fail(ErrorCode::ownership, "{} leads to another server: its spark.app.id is \"{}\", not {}",
         spark::endpoint_url(target_.address), shorten(remote, 100), app_id_);
  }
  answered_ = true;
  on_news_();
  const std::string extension = session.setting(protocol::setting::kExtension, context);
  Runtime runtime{session.spark_version(context), std::nullopt, !extension.empty(),
                  contains(extension, protocol::capability::kPython)};
  if (proof_ == Proof::query) runtime.python = spark::prove_executor_and_read_python(session, context);
  return runtime;
}

void Probe::run(const Context& context) {
  try {
    while (dial_pause_.load() == Millis::max()) context.sleep(5ms, "waiting for the driver");
    while (true) {
      const auto dialled = Clock::now();
      const auto note = [&](const Error& error) {
        const std::lock_guard lock(mutex_);
        last_failure_ = error.what();
      };
      try {
        const Runtime runtime = attempt(context);
        const std::lock_guard lock(mutex_);
        runtime_ = runtime;
        break;
      } catch (const spark::Unreachable& error) {
        note(error);
        while (Clock::now() - dialled < dial_pause_.load()) context.sleep(50ms, "waiting for Spark");
      } catch (const spark::SparkError& error) {  // such as the loss of the executor that had the task
        note(error);
        context.sleep(1s, "waiting for Spark");
      }
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
  on_news_();
}

std::optional<Runtime> Probe::result() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return runtime_;
}

std::string Probe::last_failure() {
  const std::lock_guard lock(mutex_);
  return last_failure_;
}

}  // namespace sok::server
