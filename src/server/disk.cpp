#include "server/disk.h"

#include "base/encoding.h"
#include "diagnosis/messages.h"
#include "diagnosis/pod_state.h"
#include "plan/manifests.h"
#include "plan/pod_storage.h"

namespace sok::server {
namespace {

kube::Collection claims(const NameStore& store) { return {"persistentvolumeclaims", store.namespace_name()}; }

// Null if it does not exist.
Json find_claim(kube::Api& api, const NameStore& store, const DiskRecord& disk, const Context& context) {
  Json claim = api.get(claims(store), disk.claim, context);
  // With no UID, its creation broke off. No one else could know this random name before we used it.
  if (!claim.is_null() && !disk.uid.empty() && kube::uid_of(claim) != disk.uid) {
    fail(ErrorCode::ownership,
         "the claim {} has the UID {}, not the recorded {}, so it is not the disk of {}; to use it all the "
         "same, give {}",
         disk.claim, kube::uid_of(claim), disk.uid, store.name(), OptionName{"disk-claim", disk.claim});
  }
  return claim;
}

// A claim that was never bound holds nothing.
bool is_unbound_and_unlike(const Json& claim, const DiskRecord& disk, const plan::ServerConfig& config) {
  const bool being_made = !kube::annotation_of(claim, "volume.kubernetes.io/selected-node").empty();
  return at(claim, "status/phase") == "Pending" && text_at(claim, "spec/volumeName").empty() && !being_made &&
         (disk.size_mib != config.disk || disk.storage_class != config.disk_class);
}

std::string create_claim(kube::Api& api, const NameStore& store, const plan::ServerConfig& config,
                         std::string name, const Context& context) {
  DiskRecord disk{std::move(name), "", config.disk.value(), config.disk_class};
  store.save(disk);
  try {
    disk.uid = kube::uid_of(api.create(plan::disk_claim(config, disk.claim), context));
  } catch (const kube::ApiError& error) {
    if (!error.may_have_acted) store.forget_disk();
    throw;
  }
  store.save(disk);
  return disk.claim;
}

std::string find_or_create(kube::Api& api, const NameStore& store, const plan::ServerConfig& config,
                           Progress& progress, const Context& context) {
  const std::string new_name = fmt::format("{}-disk-{}", store.name(), random_hex(12));
  std::optional<DiskRecord> disk = store.disk();
  if (!disk) return create_claim(api, store, config, new_name, context);
  const Json claim = find_claim(api, store, *disk, context);
  if (claim.is_null() && disk->uid.empty()) return create_claim(api, store, config, disk->claim, context);
  if (claim.is_null() || kube::is_deleting(claim)) {
    fail(ErrorCode::not_found,
         "the disk of {}, the claim {}, was deleted; to start with an empty one, first run {} with "
         "{delete-disk}",
         store.name(), disk->claim, Action{Action::down, store.name()});
  }
  if (is_unbound_and_unlike(claim, *disk, config)) {
    api.remove(claims(store), disk->claim, kube::uid_of(claim), context);
    return create_claim(api, store, config, new_name, context);
  }
  if (std::exchange(disk->uid, kube::uid_of(claim)).empty()) store.save(*disk);
  const bool as_asked = disk->size_mib == config.disk && disk->storage_class == config.disk_class;
  progress.note(phrase("Using the disk that {} kept, the claim {}{}.", store.name(), disk->claim,
                       as_asked ? "" : ", whose size and class stay as they are"));
  return disk->claim;
}

// Kubernetes would only put the deletion off until that server stops.
void check_unused(kube::Api& api, const NameStore& store, const std::string& claim, const Context& context) {
  for (const Json& pod :
       api.list({"pods", store.namespace_name()}, {.labels = "spark-role=driver"}, context)) {
    if (diagnosis::disk_claim_of(pod) == claim && !kube::is_deleting(pod))
      fail(ErrorCode::operation,
           "the disk {} is not deleted, because the driver {} has it; delete that server first", claim,
           kube::name_of(pod));
  }
}

}  // namespace

std::string ensure_disk(kube::Api& api, const NameStore& store, const plan::ServerConfig& config,
                        Progress& progress, const Context& context) {
  try {
    return find_or_create(api, store, config, progress, context);
  } catch (kube::ApiError& error) {
    if (auto finding =
            diagnosis::explain_disk_refusal(error.what(), {"driver", store.name(), "PersistentVolumeClaim"}))
      error.attach(diagnosis::Findings{*finding});
    throw;
  }
}

void delete_disk(kube::Api& api, const NameStore& store, const DiskRecord& disk, const Context& context) {
  const Json claim = api.get(claims(store), disk.claim, context);
  // One with another UID is someone else's.
  if (!claim.is_null() && (disk.uid.empty() || disk.uid == kube::uid_of(claim))) {
    check_unused(api, store, disk.claim, context);
    api.remove(claims(store), disk.claim, kube::uid_of(claim), context);
  }
  store.forget_disk();
}

bool needs_disk_group(kube::Api& api, plan::ServerConfig config, const std::string& app_id,
                      const Context& context) {
  config.set_disk_group = false;
  try {
    const Json admitted = api.create(plan::build_manifests(config, app_id).driver, context, true);
    // Admission may have added a volume.
    return at(admitted, "spec/securityContext/fsGroup").is_null() &&
           plan::disk_group_harms_no_volume(admitted);
  } catch (const kube::ApiError&) {
    return true;  // the real request will say what is wrong
  }
}

}  // namespace sok::server
