#include "admin/quota.h"

#include <fmt/format.h>

#include "kube/names.h"

namespace sok::admin {
namespace {

double amount_of(const Json& quantity) { return kube::parse_quantity(scalar_text(quantity)).value_or(0); }

std::string show_amount(const std::string& resource, double amount) {
  return resource.ends_with("memory") || resource.ends_with("storage")
             ? fmt::format("{:.0f}Mi", amount / 0x1p20)
             : fmt::format("{:g}", amount);
}

void add_container(Usage& usage, const Json& container, double count) {
  const Json& requests = at(container, "resources/requests");
  for (const auto& limit : at(container, "resources/limits").items()) {
    usage["limits." + limit.key()] += count * amount_of(limit.value());
    if (!requests.contains(limit.key())) usage["requests." + limit.key()] += count * amount_of(limit.value());
  }
  for (const auto& request : requests.items()) {
    for (const char* prefix : {"requests.", ""})
      usage[prefix + request.key()] += count * amount_of(request.value());
  }
}

}  // namespace

void add_usage(Usage& usage, const Json& object, double count) {
  const std::string resource = lowercase(text_at(object, "kind")) + "s";
  usage[resource] += count;
  usage["count/" + resource] += count;
  for (const Json& container : at(object, "spec/containers")) add_container(usage, container, count);
  for (const Json& container : at(object, "spec/initContainers")) {
    if (member(container, "restartPolicy") == "Always") add_container(usage, container, count);
  }
}

Strings shortfalls(const Json& quota, const Usage& needed) {
  Strings lines;
  for (const auto& [resource, amount] : needed) {
    const Json& hard = member(at(quota, "spec/hard"), resource);
    const double left = amount_of(hard) - amount_of(member(at(quota, "status/used"), resource));
    if (hard.is_null() || amount <= left + 1e-6) continue;
    lines.push_back(fmt::format("quota {} has {} of {} left, and the server needs {}",
                                text_at(quota, "metadata/name"), show_amount(resource, left), resource,
                                show_amount(resource, amount)));
  }
  return lines;
}

}  // namespace sok::admin
