#include "storage/connection_pool.h"

#include <algorithm>
#include <list>
#include <mutex>

namespace sok::storage {
namespace {

// Each holds a thread of the tunnel and one of the driver.
constexpr std::size_t kMostIdle = 8;
// So the steps of one operation pay no round trip for a proof of life.
constexpr Millis kTrustedFor = 1s;
// A link that died during a sleep is silent, and a new connection costs less than a longer wait.
constexpr Millis kProofLimit = 1s;

struct Idle {
  std::string key;
  Clock::time_point since;
  Admitted admitted;
};

class Pool {
 public:
  void put(Idle idle) {
    const std::lock_guard lock(mutex_);
    newest_first_.push_front(std::move(idle));
    if (newest_first_.size() > kMostIdle) newest_first_.pop_back();
  }

  std::optional<Idle> take(const std::string& key) {
    const std::lock_guard lock(mutex_);
    newest_first_.remove_if([](const Idle& each) { return !each.admitted.connection.is_idle(); });
    const auto found = std::ranges::find(newest_first_, key, &Idle::key);
    if (found == newest_first_.end()) return std::nullopt;
    Idle taken = std::move(*found);
    newest_first_.erase(found);
    return taken;
  }

  void drop(const std::string& key) {
    const std::lock_guard lock(mutex_);
    newest_first_.remove_if([&](const Idle& each) { return each.key == key; });
  }

 private:
  std::mutex mutex_;
  std::list<Idle> newest_first_;
};

// Never destroyed, since a thread may still use it while the process exits.
Pool& pool() {
  static auto* const kPool = new Pool;
  return *kPool;
}

std::string key_of(const Access& access) { return access.address.text() + " " + access.secret; }

// By a request that changes nothing, so that no other can be lost on a dead link, or arrive there late.
bool proves_alive(Connection& connection, const Context& context) {
  try {
    connection.use(context.within(kProofLimit));
    connection.ask(Request::stat, "scratch:/").entries("scratch:/");
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::optional<Admitted> take_idle(const Access& access, const Context& context) {
  std::optional<Idle> idle = pool().take(key_of(access));
  if (!idle) return std::nullopt;
  if (access.network->now() - idle->since > kTrustedFor &&
      !proves_alive(idle->admitted.connection, context)) {
    pool().drop(idle->key);  // the others are older, and used the same link
    return std::nullopt;
  }
  idle->admitted.connection.use(context);
  return std::move(idle->admitted);
}

void keep_idle(const Access& access, Admitted admitted) {
  admitted.connection.use({});
  pool().put({key_of(access), access.network->now(), std::move(admitted)});
}

}  // namespace sok::storage
