#include "server/listing.h"

#include <cmath>

#include "base/times.h"
#include "diagnosis/pod_state.h"
#include "kube/names.h"
#include "plan/layout.h"

namespace sok::server {
namespace {

struct Holdings {
  diagnosis::ExecutorCounts executors;
  double cpu = 0;
  double memory = 0;
  double gpus = 0;

  // A pod holds its requests from when it has a node until it ends.
  void add(const Json& pod) {
    const Json& phase = at(pod, "status/phase");
    if (at(pod, "spec/nodeName").is_null() || phase == "Failed" || phase == "Succeeded") return;
    for (const Json& container : at(pod, "spec/containers")) {
      for (const auto& request : at(container, "resources/requests").items()) {
        const double amount = kube::parse_quantity(scalar_text(request.value())).value_or(0);
        if (request.key() == "cpu") cpu += amount;
        if (request.key() == "memory") memory += amount;
        if (request.key().ends_with("/gpu")) gpus += amount;
      }
    }
  }
};

Json list_item(const Json& driver, std::int64_t now) {
  const auto age = diagnosis::age_seconds(driver, now);
  return {{"app_id", kube::label_of(driver, plan::kAppIdLabel)},
          {"name", text_or_null(kube::label_of(driver, plan::kAppNameLabel))},
          {"namespace", at(driver, "metadata/namespace")},
          {"driver_pod", kube::name_of(driver)},
          {"driver_uid", kube::uid_of(driver)},
          {"status", diagnosis::server_status(driver)},
          {"driver_phase", at(driver, "status/phase")},
          {"stop_reason", text_or_null(diagnosis::stop_reason(driver))},
          {"spark_version", text_or_null(kube::label_of(driver, "spark-version"))},
          {"image", member(diagnosis::spark_container(driver), "image")},
          {"created_at", at(driver, "metadata/creationTimestamp")},
          {"age_seconds", age ? Json(*age) : Json()}};
}

void add_holdings(kube::Api& api, const kube::Collection& pods, std::map<std::string, Holdings>& by_driver,
                  Json& items, const Context& context) {
  api.list(pods, {.labels = "spark-role=executor", .pod_summaries = true}, context, [&](Json&& executor) {
    for (const Json& owner : at(executor, "metadata/ownerReferences")) {
      if (const auto found = by_driver.find(text_at(owner, "uid")); found != by_driver.end()) {
        found->second.executors.add(executor);
        found->second.add(executor);
      }
    }
  });
  for (Json& item : items) {
    const Holdings& held = by_driver.at(text_at(item, "driver_uid"));
    item["executors"] = held.executors.to_json();
    item["resources"] = {{"cpu", std::round(held.cpu * 1000) / 1000},
                         {"memory_mib", std::llround(held.memory / 0x1p20)},
                         {"gpus", std::llround(held.gpus)}};
  }
}

}  // namespace

Json list_servers(kube::Api& api, const std::string& namespace_name, bool wide, const Context& context) {
  const kube::Collection pods = kube::pods(namespace_name);
  const std::int64_t now = unix_now();
  std::multimap<std::string, Json> by_age;
  std::map<std::string, Holdings> holdings;
  api.list(pods,
           {.labels = fmt::format("spark-role=driver,{}=true", plan::kServerLabel), .pod_summaries = true},
           context, [&](Json&& driver) {
             if (kube::label_of(driver, plan::kAppIdLabel).empty()) return;
             by_age.emplace(text_at(driver, "metadata/creationTimestamp"), list_item(driver, now));
             if (wide)
               holdings.emplace(kube::uid_of(driver), Holdings{diagnosis::ExecutorCounts(driver)})
                   .first->second.add(driver);
           });
  Json items = Json::array();
  for (auto& [created, item] : by_age) items.push_back(std::move(item));
  if (wide) add_holdings(api, pods, holdings, items, context);
  return items;
}

}  // namespace sok::server
