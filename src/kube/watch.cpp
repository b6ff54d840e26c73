#include "kube/watch.h"

#include "base/encoding.h"
#include "base/files.h"

namespace sok::kube {
namespace {

constexpr Millis kPollInterval = 500ms;
constexpr Millis kReadLimit = 30s;
// An API server that has just restarted forbids everything until it has loaded its roles.
constexpr Millis kForbiddenPause = 60s;
constexpr std::size_t kMaxEventBytes = 16 * kMiB;

// Streams changes until the server ends the watch, however it does: the caller lists again.
void stream_changes(Api& api, const std::string& path, const WatchHandlers& handlers,
                    const Context& context) {
  std::string pending;
  const auto on_data = [&](std::string_view data) {
    pending += data;
    for (auto end = pending.find('\n'); end != std::string::npos; end = pending.find('\n')) {
      const Json event = try_parse_json(std::string_view(pending).substr(0, end));
      pending.erase(0, end + 1);
      const std::string type = text_at(event, "type");
      if (type == "ERROR") throw ApiError(410, false, text_at(event, "object/message"));
      if (type == "ADDED" || type == "MODIFIED" || type == "DELETED") {
        handlers.on_change(at(event, "object"), type == "DELETED");
      }
    }
    if (pending.size() > kMaxEventBytes)
      throw ApiError(0, false, "a watch event is over the limit of 16 MiB");
  };
  api.call({.path = path + "&timeoutSeconds=300", .on_data = on_data}, context.within(330s));
}

[[noreturn]] void repeat(const std::function<void()>& round, const WatchHandlers& handlers,
                         const Context& context) {
  while (true) {
    Millis pause = kPollInterval;
    try {
      round();
    } catch (const Error& error) {
      context.check("following a pod");
      const auto* refusal = dynamic_cast<const ApiError*>(&error);
      if (refusal != nullptr && !refusal->transient()) throw;
      handlers.on_outage(error);
      pause = 1s;
    }
    context.sleep(pause, "following a pod");
  }
}

}  // namespace

void follow(Api& api, const Collection& collection, const Selector& selector, const WatchHandlers& handlers,
            const Context& context) {
  auto may_watch_from = Clock::now();
  const auto round = [&] {
    std::vector<Json> items;
    const std::string version = api.list(
        collection, selector, context.within(kReadLimit),
        [&](Json&& item) { items.push_back(std::move(item)); }, [&] { items.clear(); });
    handlers.on_list(std::move(items));
    if (Clock::now() < may_watch_from) return;
    try {
      stream_changes(api,
                     fmt::format("{}?watch=true&resourceVersion={}{}", collection.path(),
                                 percent_encode(version), selector.query()),
                     handlers, context);
    } catch (const ApiError& error) {
      // The next list shows whether anything else is wrong.
      if (error.forbidden()) may_watch_from = Clock::now() + kForbiddenPause;
    }
  };
  repeat(round, handlers, context);
}

void follow_one(Api& api, const Collection& collection, const std::string& name,
                const WatchHandlers& handlers, const Context& context) {
  try {
    follow(api, collection, {.fields = "metadata.name=" + name}, handlers, context);
  } catch (const ApiError& error) {
    if (!error.forbidden()) throw;
  }
  const auto round = [&] {
    Json object = api.get(collection, name, context.within(kReadLimit));
    handlers.on_list(object.is_null() ? std::vector<Json>() : std::vector<Json>(1, object));
  };
  repeat(round, handlers, context);
}

}  // namespace sok::kube
