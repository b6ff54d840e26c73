#include "server/create.h"

#include "diagnosis/messages.h"
#include "plan/layout.h"
#include "plan/manifests.h"
#include "server/remove.h"

namespace sok::server {
namespace {

// The rollback gets the time that the command has left, and a little even when that has run out.
constexpr Millis kLeastRollbackTime = 3s;
constexpr Millis kMostRollbackTime = 30s;

Json cleanup_outcome(const char* status, const std::string& reason) {
  return {{"status", status}, {"reason", reason}};
}

// The name is random, so this means that a proxy sent the request twice.
bool says_name_is_taken(const Failure& failure) {
  const auto* refusal = dynamic_cast<const kube::ApiError*>(&failure);
  return refusal != nullptr && refusal->status == 409 && contains(failure.what(), "already exists");
}

class Creation {
 public:
  Creation(kube::Api& api, const plan::ServerConfig& config, const std::string& app_id, Attempt attempt)
      : api_(api), attempt_(attempt), manifests_(plan::build_manifests(config, app_id)) {
    handle_.run = {config.namespace_name, app_id, plan::driver_pod_name(app_id), ""};
    handle_.service_name = plan::connect_service_name(app_id);
    handle_.port = static_cast<int>(config.port);
  }

  Handle run(const Context& context) {
    try {
      create_all(context);
      return handle_;
    } catch (Interrupted& interruption) {
      describe(interruption);
      throw;
    } catch (Error& error) {
      describe(error);
      if (!handle_.run.driver_uid.empty()) roll_back(error, context);
      throw;
    }
  }

 private:
  void create_all(const Context& context) {
    context.check("before creating the driver");
    phase_ = "driver";
    handle_.run.driver_uid = create(manifests_.driver, context);
    // No blockOwnerDeletion: it would need a right to the pod's finalizers.
    const Json owner = {{"apiVersion", "v1"},
                        {"kind", "Pod"},
                        {"name", handle_.run.driver_pod},
                        {"uid", handle_.run.driver_uid},
                        {"controller", true}};
    for (Json manifest : manifests_.dependents) {
      manifest["metadata"]["ownerReferences"] = Json::array({owner});
      if (manifest["kind"] == "ConfigMap") {
        phase_ = "executor_template";
        create(manifest, context);
      } else if (kube::name_of(manifest) == handle_.service_name) {
        phase_ = "connect_service";
        handle_.service_uid = create(manifest, context);
      } else {
        phase_ = "driver_service";
        handle_.driver_service_uid = create(manifest, context);
      }
    }
  }

  std::string create(const Json& manifest, const Context& context) {
    Json object;
    if (attempt_ == Attempt::resume)
      object = api_.get(kube::collection_of(manifest), kube::name_of(manifest), context);
    if (object.is_null()) {
      object = api_.create(manifest, context);
    } else if (!handle_.run.driver_uid.empty() && !kube::is_owned_by(object, handle_.run.driver_uid)) {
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
    const Run& run = handle_.run;
    const bool uncertain =
        run.driver_uid.empty() && phase_ == "driver" &&
        (may_have_acted(failure) || says_name_is_taken(failure) || attempt_ == Attempt::resume);
    // A usage error, such as a token file that has vanished, prints no document and so would lose the driver.
    if (failure.code == ErrorCode::usage && !run.driver_uid.empty()) failure.code = ErrorCode::operation;
    Json& details = failure.details;
    details["phase"] = phase_;
    details["partial_run"] = uncertain || !run.driver_uid.empty() ? run.to_json() : Json();
    if (uncertain) {
      details["cleanup"] =
          cleanup_outcome("not_attempted", "the driver may exist, but its UID was never confirmed");
    } else {
      details["cleanup"] =
          cleanup_outcome("not_attempted", run.driver_uid.empty() ? "nothing was created"
                                                                  : "interrupted, so the driver was left");
    }
    if (auto finding = diagnosis::explain_refusal(failure.what(), {"driver", run.driver_pod})) {
      finding->fatal = true;
      details["findings"] = diagnosis::to_json({*finding});
    }
  }

  void roll_back(Error& error, const Context& context) {
    const Run& run = handle_.run;
    Json& cleanup = error.details["cleanup"];
    const Millis limit = std::max(context.remaining(kMostRollbackTime), kLeastRollbackTime);
    try {
      const auto result = api_.remove(kube::pods(run.namespace_name), run.driver_pod, run.driver_uid,
                                      context.unlimited().within(limit));
      cleanup = cleanup_outcome("requested", result == kube::Deletion::requested
                                                 ? "the driver, with what it owns, is being deleted"
                                                 : "the driver was gone already");
    } catch (const Error& second) {
      cleanup = cleanup_outcome(may_have_acted(second) ? "unknown" : "failed", second.what());
    } catch (Interrupted& interruption) {
      cleanup = cleanup_outcome(
          "unknown", fmt::format("interrupted while deleting the driver, after: {}", error.what()));
      interruption.details = error.details;
      throw;
    }
  }

  kube::Api& api_;
  Attempt attempt_;
  plan::Manifests manifests_;
  Handle handle_;
  std::string phase_ = "prepare";
};

}  // namespace

Handle create_server(kube::Api& api, const plan::ServerConfig& config, const std::string& app_id,
                     const Context& context, Attempt attempt) {
  return Creation(api, config, app_id, attempt).run(context);
}

void warn_of_credentials(const plan::ServerConfig& config, Progress& progress) {
  const Strings found = plan::literal_credentials(config);
  if (found.empty()) return;
  progress.warning(
      "literal_credential",
      fmt::format(
          "{} looks like a credential, and whoever may read pods can see it; keep it in a Secret and use "
          "--driver-env-from-secret and --executor-env-from-secret",
          join(found, ", ")));
}

}  // namespace sok::server
