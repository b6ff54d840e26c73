#include "base/context.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/error.h"

namespace sok {

Context Context::within(Millis limit) const {
  Context child = *this;
  child.deadline_ = std::min(deadline_, Clock::now() + limit);
  return child;
}

Millis Context::remaining(Millis at_most) const {
  if (!limited()) return at_most;
  return std::clamp(std::chrono::ceil<Millis>(deadline_ - Clock::now()), 0ms, at_most);
}

void Context::check(std::string_view doing) const {
  if (stop_.stop_requested()) throw Interrupted();
  if (expired()) fail(ErrorCode::timeout, "timed out {}", doing);
}

void Context::sleep(Millis duration, std::string_view doing) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop_, remaining(duration), [] { return false; });
  check(doing);
}

}  // namespace sok
