#include "plan/pod_paths.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "plan/connectors.h"

namespace sok::plan {
namespace {

// Spark writes there as it starts, if the second setting is true or there is none.
const StringMap kFolderSettings = {{"spark.eventLog.dir", "spark.eventLog.enabled"},
                                   {"spark.driver.log.dfsDir", "spark.driver.log.persistToDfs.enabled"},
                                   {"spark.driver.log.localDir", ""},
                                   {"spark.jars.ivy", ""},
                                   {"spark.local.dir", ""}};

// Spark reads these as it starts. Each has what to use for a file of the user's.
const StringMap kFileSettings = {
    {"spark.jars", "give it with {jar}"},
    {"spark.files", "send it with spark.addArtifact(PATH, file=True)"},
    {"spark.archives", "send it with spark.addArtifact(PATH, archive=True)"},
    {"spark.submit.pyFiles", "send it with spark.addArtifact(PATH, pyfile=True)"},
    {"spark.jars.ivySettings", "name the repository with {maven-repository}"},
    {"spark.metrics.conf", "put it on a {volume}"},
    {"spark.scheduler.allocation.file", "put it on a {volume}"}};

// Those of a setting's paths that lie in the driver's container, and in none of its mounts.
Strings unmounted_paths(const std::string& value, const Json& driver) {
  const Json& mounts = at(at(driver, "spec/containers").front(), "volumeMounts");
  Strings paths;
  for (const std::string& location : split(value, ',')) {
    const std::string path = path_in_pod(std::string(trim(location)));
    const auto holds_it = [&](const Json& mount) { return is_within(path, text_at(mount, "mountPath")); };
    if (!path.empty() && std::none_of(mounts.begin(), mounts.end(), holds_it)) paths.push_back(path);
  }
  return paths;
}

bool is_writable_in_official_image(const std::string& path) {
  return std::ranges::any_of(Strings{"/tmp", "/var/tmp", "/dev/shm", "/opt/spark"},
                             [&](const std::string& folder) { return is_within(path, folder); });
}

// Any other file may be in the image.
bool is_users_file(const std::string& path) {
  const std::string home = environment("HOME");
  return file_exists(path) && (is_within(path, "/home") || is_within(path, "/Users") ||
                               (home.size() > 1 && is_within(path, home)));
}

}  // namespace

std::string path_in_pod(const std::string& location) {
  const std::string path = location.substr(location.starts_with("file:") ? 5 : 0);
  return path.starts_with('/') ? path : "";
}

void check_paths_in_settings(const ServerConfig& config, const Json& driver) {
  for (const auto& [key, switch_key] : kFolderSettings) {
    if (!switch_key.empty() && lowercase(config.conf(switch_key)) != "true") continue;
    const Strings paths = unmounted_paths(config.conf(key), driver);
    const auto cannot_work = [&](const std::string& path) {
      return is_official(config.image) ? !is_writable_in_official_image(path) : is_users_file(path);
    };
    // Of several folders, Spark uses those that it can.
    if (paths.size() == split(config.conf(key), ',').size() && !paths.empty() &&
        std::ranges::all_of(paths, cannot_work)) {
      fail_usage(
          "{} \"{}\": the server's pods cannot write to that folder. Name one on a {volume}, or leave the "
          "setting out{}",
          key, paths.front(),
          key == "spark.eventLog.dir"
              ? phrase(" along with {}: a server with a {disk} keeps its event logs", switch_key)
              : Message());
    }
  }
  for (const auto& [key, remedy] : kFileSettings) {
    for (const std::string& path : unmounted_paths(config.conf(key), driver)) {
      if (!is_users_file(path)) continue;
      fail_usage(
          "{} \"{}\": that file is on this machine, and the server's pods do not have it. Leave the setting "
          "out, and {}",
          key, path, Message::from_pattern(remedy));
    }
  }
}

}  // namespace sok::plan
