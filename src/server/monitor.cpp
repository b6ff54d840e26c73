#include "server/monitor.h"

#include "diagnosis/pod_state.h"
#include "kube/watch.h"

namespace sok::server {
namespace {

constexpr std::size_t kMaxRememberedFailures = 20;
constexpr const char* kDriverSource = "the driver";
constexpr const char* kExecutorSource = "the executors";

// A refusal may be passing too, as while an API server that has just restarted loads its roles.
void keep_following(const std::function<void(const Context&)>& follow, const kube::WatchHandlers& handlers,
                    const std::stop_token& stop) {
  const Context context(stop);
  try {
    while (true) {
      try {
        follow(context);
      } catch (const Error& error) {
        handlers.on_outage(error);
      }
      context.sleep(5s, "following pods");
    }
  } catch (const Interrupted&) {
    // The monitor is closing.
  }
}

}  // namespace

Monitor::Monitor(kube::Api& api, Driver identity, Json driver, Scope scope)
    : api_(api), identity_(std::move(identity)), driver_(std::move(driver)) {
  driver_thread_ = std::jthread([this](const std::stop_token& stop) { follow_driver(stop); });
  if (scope == Scope::all_pods)
    executor_thread_ = std::jthread([this](const std::stop_token& stop) { follow_executors(stop); });
}

void Monitor::change(const std::function<void()>& edit) {
  const std::lock_guard lock(mutex_);
  edit();
  fresh_ = true;
  changed_.notify_all();
}

void Monitor::wake() {
  change([] {});
}

bool Monitor::wait_for_change(Millis limit, const Context& context) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, context.stop(), context.remaining(limit), [&] { return fresh_; });
  return std::exchange(fresh_, false);
}

void Monitor::follow_driver(const std::stop_token& stop) {
  const auto record = [&](const Json& pod) {
    change([&] {
      driver_ = kube::uid_of(pod) == identity_.uid ? pod : Json();
      unreadable_.erase(kDriverSource);
    });
  };
  const kube::WatchHandlers handlers{
      [&](const std::vector<Json>& pods) { record(pods.empty() ? Json() : pods.front()); },
      [&](const Json& pod, bool deleted) { record(deleted ? Json() : pod); },
      [&](const Error& error) { change([&] { unreadable_[kDriverSource] = error.what(); }); }};
  keep_following(
      [&](const Context& context) {
        kube::follow_one(api_, kube::pods(identity_.namespace_name), identity_.pod, handlers, context);
      },
      handlers, stop);
}

void Monitor::record_executor(const Json& pod, bool deleted) {
  if (!kube::is_owned_by(pod, identity_.uid)) return;
  const std::string uid = kube::uid_of(pod);
  const std::string reason = diagnosis::stop_reason(pod);
  // An executor that ends because it is being deleted has not failed.
  const bool failed = !reason.empty() && reason != "exit code 0" &&
                      (!kube::is_deleting(pod) || !reason.starts_with("exit code"));
  if ((failed || !diagnosis::disruption(pod).empty()) && failed_executors_.size() < kMaxRememberedFailures)
    failed_executors_.emplace(uid, pod);
  if (deleted) {
    executors_.erase(uid);
  } else {
    executors_[uid] = pod;
  }
}

void Monitor::follow_executors(const std::stop_token& stop) {
  const kube::WatchHandlers handlers{
      [&](const std::vector<Json>& pods) {
        change([&] {
          executors_.clear();
          unreadable_.erase(kExecutorSource);
          for (const Json& pod : pods) record_executor(pod, false);
        });
      },
      [&](const Json& pod, bool deleted) { change([&] { record_executor(pod, deleted); }); },
      [&](const Error& error) { change([&] { unreadable_[kExecutorSource] = error.what(); }); }};
  keep_following(
      [&](const Context& context) {
        kube::follow(api_, kube::pods(identity_.namespace_name), diagnosis::executors_of(identity_.app_id),
                     handlers, context);
      },
      handlers, stop);
}

void Monitor::read(diagnosis::Evidence& evidence) {
  const std::lock_guard lock(mutex_);
  evidence.driver = driver_;
  evidence.executors.clear();
  evidence.lost_executors.clear();
  for (const auto& [uid, pod] : executors_) evidence.executors.push_back(pod);
  for (const auto& [uid, pod] : failed_executors_) evidence.lost_executors.push_back(pod);
  for (const char* source : {kDriverSource, kExecutorSource}) evidence.unreadable.erase(source);
  evidence.unreadable.insert(unreadable_.begin(), unreadable_.end());
}

}  // namespace sok::server
