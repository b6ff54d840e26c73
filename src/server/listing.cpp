#include "server/listing.h"

#include <algorithm>

#include "base/times.h"
#include "diagnosis/pod_state.h"
#include "kube/names.h"
#include "plan/layout.h"

namespace sok::server {
namespace {

void add_requests(Holdings& held, const Json& pod) {
  const Json& phase = at(pod, "status/phase");
  if (at(pod, "spec/nodeName").is_null() || phase == "Failed" || phase == "Succeeded") return;
  for (const Json& container : at(pod, "spec/containers")) {
    for (const auto& request : at(container, "resources/requests").items()) {
      const double amount = kube::parse_quantity(scalar_text(request.value())).value_or(0);
      if (request.key() == "cpu") held.cpu += amount;
      if (request.key() == "memory") held.memory_bytes += amount;
      if (request.key().ends_with("/gpu")) held.gpus += amount;
    }
  }
}

void add_executors(kube::Api& api, const kube::Collection& pods, std::vector<ListedServer>& servers,
                   const Context& context) {
  std::map<std::string, ListedServer*> by_driver;
  for (ListedServer& server : servers) by_driver[server.driver.uid] = &server;
  api.list(pods, {.labels = "spark-role=executor", .pod_summaries = true}, context, [&](Json&& executor) {
    for (const Json& owner : at(executor, "metadata/ownerReferences")) {
      if (const auto found = by_driver.find(text_at(owner, "uid")); found != by_driver.end()) {
        found->second->state.spark_version = spark_version_of(executor);
        if (auto& holdings = found->second->holdings) {
          holdings->executors.add(executor);
          add_requests(*holdings, executor);
        }
      }
    }
  });
}

}  // namespace

std::vector<ListedServer> list_servers(kube::Api& api, const std::string& namespace_name, bool with_holdings,
                                       const Context& context) {
  const kube::Collection pods = kube::pods(namespace_name);
  const std::int64_t now = unix_now();
  std::vector<ListedServer> servers;
  api.list(
      pods, {.labels = fmt::format("spark-role=driver,{}=true", plan::kServerLabel), .pod_summaries = true},
      context, [&](Json&& pod) {
        if (kube::label_of(pod, plan::kAppIdLabel).empty()) return;
        servers.push_back({driver_of(pod), kube::label_of(pod, plan::kAppNameLabel), DriverState(pod, now)});
        if (with_holdings)
          add_requests(servers.back().holdings.emplace(Holdings{diagnosis::ExecutorCounts(pod)}), pod);
      });
  std::stable_sort(servers.begin(), servers.end(), [](const ListedServer& a, const ListedServer& b) {
    return a.state.created_at < b.state.created_at;
  });
  const auto lacks_version = [](const ListedServer& each) {
    return each.state.spark_version.empty() && each.state.status == diagnosis::Status::running;
  };
  if (with_holdings || std::ranges::any_of(servers, lacks_version))
    add_executors(api, pods, servers, context);
  return servers;
}

}  // namespace sok::server
