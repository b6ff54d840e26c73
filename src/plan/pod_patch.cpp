#include "plan/pod_patch.h"

#include "base/error.h"
#include "kube/patch.h"
#include "plan/layout.h"

namespace sok::plan {
namespace {

void keep_fields(const Json& before, const Json& after, std::initializer_list<const char*> paths,
                 std::string_view why) {
  for (const char* path : paths) {
    if (at(before, path) != at(after, path))
      fail_usage("it changes {}, {}", replace_all(path, "/", "."), why);
  }
}

// Entries that `reserved` picks may be neither added, changed nor removed.
void keep_entries(const Json& before, const Json& after, const char* key, std::string_view what,
                  bool (*reserved)(std::string_view)) {
  for (const Json* list : {&before, &after}) {
    for (const Json& entry : *list) {
      const Json& id = member(entry, key);
      if (reserved(scalar_text(id)) && find_by(before, key, id) != find_by(after, key, id)) {
        fail_usage("it changes the {} {}, which is set by Spark or by this tool", what, scalar_text(id));
      }
    }
  }
}

void check_metadata(const Json& before, const Json& after) {
  for (const auto& field : member(after, "metadata").items()) {
    if (field.key() == "labels" || field.key() == "annotations") continue;
    keep_fields(before, after, {("metadata/" + field.key()).c_str()},
                "on which the server's identity and ownership rest");
  }
  keep_fields(before, after, {"apiVersion", "kind", "metadata/name", "metadata/namespace"},
              "on which the server's identity rests");
  for (const char* path : {"metadata/labels", "metadata/annotations"}) {
    for (const Json* pod : {&before, &after}) {
      for (const auto& entry : at(*pod, path).items()) {
        if (is_reserved_label(entry.key()) &&
            member(at(before, path), entry.key()) != member(at(after, path), entry.key())) {
          fail_usage("it changes {}, which is set by Spark or by this tool", entry.key());
        }
      }
    }
  }
}

void check_containers(const Json& before, const Json& after) {
  const Json& ours = at(before, "spec/containers").front();
  const Json& containers = at(after, "spec/containers");
  if (!containers.is_array() || containers.empty() ||
      member(containers.front(), "name") != member(ours, "name")) {
    fail_usage("it removes the container {}", text_at(ours, "name"));
  }
  for (const Json* list : {&containers, &at(after, "spec/initContainers")}) {
    for (const Json& container : *list) {
      if (text_at(container, "image").empty()) {
        fail_usage("the container {} has no image; Spark's own is named {}", text_at(container, "name"),
                   text_at(ours, "name"));
      }
      for (const Json& port : member(container, "ports")) {
        if (port.contains("hostPort")) fail_usage("it opens a hostPort, which gets around {access}");
      }
    }
  }
  const Json& theirs = containers.front();
  for (const char* list : {"env", "volumeMounts", "ports"}) {
    if (!member(theirs, list).is_array() && !member(theirs, list).is_null())
      fail_usage("{} must be a list", list);
  }
  keep_fields(ours, theirs, {"image", "imagePullPolicy"}, "which has an option of its own");
  keep_fields(ours, theirs, {"command", "args", "terminationMessagePath"},
              "which carries the server's settings");
  keep_fields(ours, theirs,
              {"resources/requests/cpu", "resources/requests/memory", "resources/limits/cpu",
               "resources/limits/memory"},
              "which Spark must know of; use the CPU and memory options");
  keep_entries(member(ours, "env"), member(theirs, "env"), "name", "variable", is_reserved_variable);
  keep_entries(
      member(ours, "volumeMounts"), member(theirs, "volumeMounts"), "mountPath", "mount",
      [](std::string_view path) { return path.starts_with(kFilesFolder) || path == kScratchFolder; });
  for (const Json& port : member(ours, "ports")) {
    if (find_by(member(theirs, "ports"), "containerPort", port["containerPort"]) != port) {
      fail_usage("it changes the port {}", text_at(port, "name"));
    }
  }
}

}  // namespace

Json apply_pod_patch(const Json& pod, const Json& patch, const OptionName& option) {
  if (patch.is_null()) return pod;
  try {
    Json patched = kube::patch_pod(pod, patch);
    check_metadata(pod, patched);
    check_containers(pod, patched);
    if (at(patched, "spec/hostNetwork") == true)
      fail_usage("it sets hostNetwork, which gets around {access}");
    keep_fields(pod, patched, {"spec/restartPolicy"}, "but a restarted Spark would have lost every session");
    keep_fields(pod, patched, {"spec/serviceAccountName", "spec/serviceAccount"},
                "which has an option of its own");
    keep_entries(at(pod, "spec/volumes"), at(patched, "spec/volumes"), "name", "volume",
                 [](std::string_view name) { return name.starts_with("spark-on-k8s-"); });
    return patched;
  } catch (const Error& error) {
    fail_usage("{}: {}", option, error.message);
  }
}

}  // namespace sok::plan
