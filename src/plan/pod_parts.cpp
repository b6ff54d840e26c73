#include "plan/pod_parts.h"

#include <fmt/format.h>

#include "base/text.h"
#include "kube/names.h"

namespace sok::plan {

Json& main_container(Json& pod) { return pod["spec"]["containers"][0]; }

void add_variable(Json& pod, const std::string& name, std::string_view value) {
  main_container(pod)["env"].push_back({{"name", name}, {"value", kube::escape_expansion(value)}});
}

void add_secret_variable(Json& pod, const std::string& name, const std::string& source, bool optional) {
  const auto [secret, key] = cut(source, ':').value();
  Json reference = {{"name", secret}, {"key", key}};
  if (optional) reference["optional"] = true;
  main_container(pod)["env"].push_back({{"name", name}, {"valueFrom", {{"secretKeyRef", reference}}}});
}

void add_mount(Json& pod, const std::string& name, const std::string& path, const char* type,
               const Json& source, bool read_only) {
  if (find_by(at(pod, "spec/volumes"), "name", name).is_null())
    pod["spec"]["volumes"].push_back({{"name", name}, {type, source}});
  Json mount = {{"name", name}, {"mountPath", path}};
  if (read_only) mount["readOnly"] = true;
  main_container(pod)["volumeMounts"].push_back(mount);
}

Json annotation_file(Json& pod, const std::string& file, std::string_view content) {
  const std::string key = "spark-on-k8s.io/" + file;
  pod["metadata"]["annotations"][key] = content;
  const Json item = {{"path", file},
                     {"fieldRef", {{"fieldPath", fmt::format("metadata.annotations['{}']", key)}}}};
  return {{"downwardAPI", {{"items", Json::array({item})}}}};
}

}  // namespace sok::plan
