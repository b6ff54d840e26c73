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
  StringMap settings = session.settings(
      {"spark.app.id", protocol::setting::kExtension, protocol::setting::kWarnings}, context);
  const std::string& remote = settings["spark.app.id"];
  if (remote != app_id_) {
    fail(ErrorCode::ownership, "{} leads to another server: its spark.app.id is \"{}\", not {}",
         spark::endpoint_url(target_.address), shorten(remote, 100), app_id_);
  }
  answered_ = true;
  on_news_();
  const std::string& extension = settings[protocol::setting::kExtension];
  Runtime runtime{session.spark_version(context), std::nullopt, !extension.empty(),
                  contains(extension, protocol::capability::kPython)};
  for (const std::string& line : split(settings[protocol::setting::kWarnings], '\n')) {
    if (const auto warning = cut(line, ' ')) {
      std::string& text = runtime.warnings[warning->first];
      text += (text.empty() ? "" : "; ") + warning->second;
    }
  }
  if (proof_ == Proof::query) runtime.python = spark::prove_executor_and_read_python(session, context);
  return runtime;
}

void Probe::run(const Context& context) {
  try {
    while (dial_pause_.load() == Millis::max()) context.sleep(5ms, "waiting for the driver");
    while (true) {
      const auto dialled = Clock::now();
      try {
        const Runtime runtime = attempt(context);
        const std::lock_guard lock(mutex_);
        runtime_ = runtime;
        break;
      } catch (const spark::Unreachable& error) {
        note(last_failure_, error);
        while (Clock::now() - dialled < dial_pause_.load()) context.sleep(50ms, "waiting for Spark");
      } catch (const spark::SparkError& error) {
        // A job can fail with the executor that had its task, or a query with a driver that is ending.
        const bool may_pass = contains(error.what(), "Job ") || query_failure() != error.what();
        if (!may_pass)
          fail(
              ErrorCode::operation,
              "Spark has started, but fails every query: {}\nCorrect the server's options, and add {replace}",
              error.message);
        note(query_failure_, error);
        on_news_();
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

void Probe::note(std::string& failure, const Error& error) {
  const std::lock_guard lock(mutex_);
  failure = error.what();
}

std::string Probe::query_failure() {
  const std::lock_guard lock(mutex_);
  return query_failure_;
}

std::string Probe::last_failure() {
  const std::lock_guard lock(mutex_);
  return last_failure_;
}

}  // namespace sok::server
