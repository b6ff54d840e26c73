#include "kube/pod_summary.h"

#include <fmt/chrono.h>

#include "pod_summary.pb.h"

namespace sok::kube {
namespace {

using compact::Pod;

std::string rfc3339(const Pod::Time& time) {
  constexpr std::int64_t kEndOfYear9999 = 253'402'300'799;
  return fmt::format("{:%FT%TZ}", fmt::gmtime(std::clamp<std::int64_t>(time.seconds(), 0, kEndOfYear9999)));
}

Json short_entries(const google::protobuf::RepeatedPtrField<compact::Entry>& entries) {
  Json result = Json::object();
  for (const auto& entry : entries) {
    if (entry.value().size() < 64) result[entry.key()] = entry.value();
  }
  return result;
}

// Each part is built whole and then moved in, since an ordered object copies its members as it grows.
Json metadata_json(const Pod::Metadata& metadata) {
  Json owners = Json::array();
  for (const auto& owner : metadata.owners()) owners.push_back({{"uid", owner.uid()}});
  return {{"name", metadata.name()},
          {"namespace", metadata.namespace_name()},
          {"uid", metadata.uid()},
          {"creationTimestamp", rfc3339(metadata.created())},
          {"deletionTimestamp", metadata.has_deleted() ? Json(rfc3339(metadata.deleted())) : Json()},
          {"ownerReferences", std::move(owners)},
          {"labels", short_entries(metadata.labels())},
          {"annotations", short_entries(metadata.annotations())}};
}

Json spec_json(const Pod::Spec& spec) {
  Json containers = Json::array();
  for (const auto& container : spec.containers()) {
    Json requests = Json::object();
    for (const auto& request : container.resources().requests())
      requests[request.resource()] = request.amount().text();
    containers.push_back({{"name", container.name()},
                          {"image", container.image()},
                          {"resources", {{"requests", std::move(requests)}}}});
  }
  return {{"nodeName", text_or_null(spec.node_name())}, {"containers", std::move(containers)}};
}

Json status_json(const Pod::Status& status) {
  Json containers = Json::array();
  for (const auto& container : status.containers()) {
    Json state = Json::object();
    if (container.state().has_running()) state["running"] = Json::object();
    if (const auto& end = container.state().terminated(); container.state().has_terminated()) {
      state["terminated"] = {
          {"exitCode", end.exit_code()}, {"reason", end.reason()}, {"message", end.message()}};
    }
    containers.push_back({{"name", container.name()}, {"state", std::move(state)}});
  }
  Json conditions = Json::array();
  for (const auto& condition : status.conditions()) {
    if (condition.type() == "Ready")
      conditions.push_back(
          {{"type", "Ready"}, {"status", condition.status()}, {"reason", condition.reason()}});
  }
  return {{"phase", text_or_null(status.phase())},
          {"conditions", std::move(conditions)},
          {"reason", text_or_null(status.reason())},
          {"containerStatuses", std::move(containers)}};
}

}  // namespace

Json read_pod_summaries(std::string_view body) {
  constexpr std::string_view kMagic("k8s\0", 4);
  compact::Envelope envelope;
  if (!body.starts_with(kMagic) ||
      !envelope.ParseFromArray(body.data() + 4, static_cast<int>(body.size() - 4)))
    return nullptr;
  if (compact::Status status;
      envelope.type().kind() == "Status" && status.ParseFromString(envelope.object())) {
    return {{"kind", "Status"}, {"reason", status.reason()}, {"message", status.message()}};
  }
  compact::PodList list;
  if (envelope.type().kind() != "PodList" || !list.ParseFromString(envelope.object())) return nullptr;
  Json items = Json::array();
  for (const Pod& pod : list.items()) {
    items.push_back({{"metadata", metadata_json(pod.metadata())},
                     {"spec", spec_json(pod.spec())},
                     {"status", status_json(pod.status())}});
  }
  return {{"kind", "PodList"},
          {"metadata",
           {{"resourceVersion", list.metadata().resource_version()},
            {"continue", list.metadata().continue_token()}}},
          {"items", std::move(items)}};
}

}  // namespace sok::kube
