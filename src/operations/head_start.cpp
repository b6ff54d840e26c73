#include "operations/head_start.h"

#include "diagnosis/pod_state.h"
#include "plan/manifests.h"

namespace sok::operations {
namespace {

// A driver whose image is on its node runs by then, and the stand-ins would only cost time.
constexpr Millis kUsualDriverStart = 2500ms;
constexpr std::int64_t kMostStandIns = 20;

void place_stand_ins(kube::Api& api, const plan::ServerConfig& config, const server::Driver& driver,
                     std::vector<Json>& made, const Context& context) {
  const plan::RoleConfig& role = config.executor;
  // Executors with nodes of their own gain even beside a driver that starts at once.
  if (role.node_selector.empty() && role.tolerations.empty() && !config.executor_gpus) {
    context.sleep(kUsualDriverStart, "waiting for the driver");
    const Json pod = api.get(kube::pods(driver.namespace_name), driver.pod, context);
    if (pod.is_null() || diagnosis::server_status(pod) != diagnosis::Status::starting) return;
  }
  const plan::Manifests manifests = plan::build_manifests(config, driver.app_id);
  for (std::int64_t number = 1; number <= std::min(config.initial_executors(), kMostStandIns); ++number) {
    Json pod = plan::head_start_pod(config, manifests, number);
    pod["metadata"]["ownerReferences"] = plan::owned_by_driver(driver.pod, driver.uid);
    made.push_back(api.create(pod, context));
  }
}

}  // namespace

std::jthread give_executors_a_head_start(Call& call, const plan::ServerConfig& config,
                                         const server::Driver& driver) {
  return std::jthread([&api = call.api(), config, driver](const std::stop_token& stop) {
    std::vector<Json> made;
    try {
      try {
        place_stand_ins(api, config, driver, made, Context(stop));
      } catch (const Error&) {
        // Whatever refuses a stand-in will refuse an executor too, and is explained then.
      }
      Context(stop).sleep(720h, "starting");
    } catch (const Interrupted&) {
      // The wait has ended.
    }
    try {
      const Context brief = Context().within(1s);
      for (const Json& pod : made)
        api.remove(kube::pods(driver.namespace_name), kube::name_of(pod), kube::uid_of(pod), brief);
    } catch (const Failure&) {
      // They go with the driver at the latest.
    }
  });
}

}  // namespace sok::operations
