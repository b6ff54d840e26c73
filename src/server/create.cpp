#include "server/create.h"

#include <array>

#include "diagnosis/messages.h"
#include "plan/connectors.h"
#include "plan/layout.h"
#include "plan/manifests.h"
#include "server/disk.h"
#include "server/remove.h"

namespace sok::server {
namespace {

// The rollback gets the time that the command has left, and a little even when that has run out.
constexpr Millis kLeastRollbackTime = 3s;
constexpr Millis kMostRollbackTime = 30s;
constexpr const char* kUnconfirmedDriver = "the driver may exist, but its UID was never confirmed";

// The name is random, so this means that a proxy sent the request twice.
bool says_name_is_taken(const Failure& failure) {
  const auto* refusal = dynamic_cast<const kube::ApiError*>(&failure);
  return refusal != nullptr && refusal->status == 409 && contains(failure.what(), "already exists");
}

class Creation {
 public:
  Creation(kube::Api& api, const plan::ServerConfig& config, const std::string& app_id, Attempt attempt)
      : api_(api), attempt_(attempt), manifests_(plan::build_manifests(config, app_id)) {
    server_.driver = {config.namespace_name, app_id, plan::driver_pod_name(app_id), ""};
    server_.service_name = plan::connect_service_name(app_id);
    server_.port = static_cast<int>(config.port);
  }

  Identity run(const Context& context) {
    try {
      create_all(context);
      return server_;
    } catch (Interrupted& interruption) {
      describe(interruption);
      throw;
    } catch (Error& error) {
      describe(error);
      if (!server_.driver.uid.empty()) roll_back(error, context);
      throw;
    }
  }

 private:
  void create_all(const Context& context) {
    context.check("before creating the driver");
    phase_ = "driver";
    server_.driver.uid = create(manifests_.driver, context);
    for (Json manifest : manifests_.dependents) {
      manifest["metadata"]["ownerReferences"] = plan::owned_by_driver(server_.driver.pod, server_.driver.uid);
      if (manifest["kind"] == "ConfigMap") {
        phase_ = kube::name_of(manifest) == plan::extension_map_name(server_.driver.app_id)
                     ? "extension"
                     : "executor_template";
        create(manifest, context);
      } else if (kube::name_of(manifest) == server_.service_name) {
        phase_ = "connect_service";
        server_.service_uid = create(manifest, context);
      } else {
        phase_ = "driver_service";
        server_.driver_service_uid = create(manifest, context);
      }
    }
  }

  std::string create(const Json& manifest, const Context& context) {
    Json object;
    if (attempt_ == Attempt::resume)
      object = api_.get(kube::collection_of(manifest), kube::name_of(manifest), context);
    if (object.is_null()) {
      object = api_.create(manifest, context);
    } else if (!server_.driver.uid.empty() && !kube::is_owned_by(object, server_.driver.uid)) {
      fail(ErrorCode::ownership, "{} {} exists, and does not belong to this server's driver",
           text_at(manifest, "kind"), kube::name_of(manifest));
    }
    if (kube::name_of(object) != kube::name_of(manifest) || kube::uid_of(object).empty()) {
      throw kube::ApiError(0, true,
                           fmt::format("the cluster's answer does not confirm {}", kube::name_of(manifest)));
    }
    return kube::uid_of(object);
  }

  void describe(Failure& failure) const {
    const Driver& driver = server_.driver;
    BrokenCreation& broken = failure.attach(BrokenCreation{phase_});
    if (!driver.uid.empty()) {
      // A usage error, such as a token file that has vanished, prints no document and so would lose the
      // driver.
      if (failure.code == ErrorCode::usage) failure.code = ErrorCode::operation;
      broken.driver = driver;
      broken.cleanup.reason = "interrupted, so the driver was left";
    } else if (phase_ == "driver" &&
               (may_have_acted(failure) || says_name_is_taken(failure) || attempt_ == Attempt::resume)) {
      broken.driver = driver;
      broken.cleanup.reason = kUnconfirmedDriver;
    }
    if (auto finding = diagnosis::explain_refusal(failure.what(), {"driver", driver.pod})) {
      finding->fatal = true;
      failure.attach(diagnosis::Findings{*finding});
    }
  }

  void roll_back(Error& error, const Context& context) {
    const Driver& driver = server_.driver;
    BrokenCreation& broken = *error.find<BrokenCreation>();
    const Millis limit = std::max(context.remaining(kMostRollbackTime), kLeastRollbackTime);
    try {
      const auto result = api_.remove(kube::pods(driver.namespace_name), driver.pod, driver.uid,
                                      context.unlimited().within(limit));
      broken.cleanup = {Cleanup::requested, result == kube::Deletion::requested
                                                ? "the driver, with what it owns, is being deleted"
                                                : "the driver was gone already"};
    } catch (const Error& second) {
      broken.cleanup = {may_have_acted(second) ? Cleanup::unknown : Cleanup::failed, second.what()};
    } catch (Interrupted& interruption) {
      broken.cleanup = {Cleanup::unknown,
                        fmt::format("interrupted while deleting the driver, after: {}", error.what())};
      interruption.attach(broken);
      if (const auto* findings = error.find<diagnosis::Findings>()) interruption.attach(*findings);
      throw;
    }
  }

  kube::Api& api_;
  Attempt attempt_;
  plan::Manifests manifests_;
  Identity server_;
  std::string phase_ = "prepare";
};

// A dry run also tells of a quota or a policy. Whatever stands in the way, the pod can carry the extension.
bool uses_extension_map(kube::Api& api, const plan::ServerConfig& config, const std::string& app_id,
                        Attempt attempt, const Context& context) {
  if (attempt == Attempt::resume) {
    const Json earlier = api.get(kube::pods(config.namespace_name), plan::driver_pod_name(app_id), context);
    if (!earlier.is_null())
      return contains(dump(at(earlier, "spec/volumes")), plan::extension_map_name(app_id));
  }
  try {
    api.create(plan::empty_extension_map(config, app_id), context, true);
    return true;
  } catch (const kube::ApiError&) {
    return false;
  }
}

plan::ServerConfig fitted_to_cluster(kube::Api& api, plan::ServerConfig config, const std::string& app_id,
                                     Attempt attempt, const Context& context) {
  try {
    config.extension_in_pod = !uses_extension_map(api, config, app_id, attempt, context);
    if (config.has_disk()) config.set_disk_group = needs_disk_group(api, config, app_id, context);
    return config;
  } catch (Failure& failure) {
    BrokenCreation& broken = failure.attach(BrokenCreation{});
    if (attempt == Attempt::resume) {
      broken.driver = Driver{config.namespace_name, app_id, plan::driver_pod_name(app_id), ""};
      broken.cleanup.reason = kUnconfirmedDriver;
    }
    throw;
  }
}

}  // namespace

Identity create_server(kube::Api& api, const plan::ServerConfig& config, const std::string& app_id,
                       const Context& context, Attempt attempt) {
  return Creation(api, fitted_to_cluster(api, config, app_id, attempt, context), app_id, attempt)
      .run(context);
}

const char* name_of(Cleanup::Status status) {
  static constexpr std::array kNames = {"requested", "failed", "unknown", "not_attempted"};
  return kNames.at(status);
}

void warn_of_options(const plan::ServerConfig& config, Progress& progress) {
  if (const Message mismatch = plan::hadoop_version_mismatch(config); !mismatch.empty())
    progress.warning("hadoop_skew", mismatch);
  const std::vector<Message> found = plan::literal_credentials(config);
  if (found.empty()) return;
  progress.warning(
      "literal_credential",
      phrase("{} looks like a credential, and whoever may read pods can see it; keep it in a Secret and "
             "use {driver-env-from-secret} and {executor-env-from-secret}",
             joined(found, ", ")));
}

}  // namespace sok::server
