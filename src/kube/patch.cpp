#include "kube/patch.h"

#include <set>

#include "base/error.h"

namespace sok::kube {
namespace {

const StringMap kMergeKeys = {{"containers", "name"},
                              {"initContainers", "name"},
                              {"volumes", "name"},
                              {"env", "name"},
                              {"imagePullSecrets", "name"},
                              {"schedulingGates", "name"},
                              {"resourceClaims", "name"},
                              {"volumeMounts", "mountPath"},
                              {"volumeDevices", "devicePath"},
                              {"ports", "containerPort"},
                              {"hostAliases", "ip"},
                              {"topologySpreadConstraints", "topologyKey"}};

// Fields that hold only text, where YAML's unquoted 1 or true means that text.
const std::set<std::string> kTextFields = {"labels",      "annotations", "nodeSelector",
                                           "matchLabels", "value",       "values",
                                           "args",        "command",     "volumeAttributes"};

Json merge_field(const Json& base, const Json& patch, const std::string& field, bool as_text);

Json merge_list(const Json& base, const Json& patch, const std::string& field, const std::string& key) {
  Json result = base.is_array() ? base : Json::array();
  for (const Json& item : patch) {
    if (member(item, key).is_null()) fail_usage("each entry of {} needs a {}", field, key);
    const auto existing = std::find_if(
        result.begin(), result.end(), [&](const Json& old) { return member(old, key) == member(item, key); });
    if (member(item, "$patch") == "delete") {
      if (existing != result.end()) result.erase(existing);
    } else if (existing != result.end()) {
      *existing = merge_field(*existing, item, "", false);
    } else {
      result.push_back(merge_field(Json(), item, "", false));
    }
  }
  return result;
}

Json merge_field(const Json& base, const Json& patch, const std::string& field, bool as_text) {
  as_text = as_text || kTextFields.contains(field);
  if (patch.is_array()) {
    if (const auto key = kMergeKeys.find(field); key != kMergeKeys.end()) {
      return merge_list(base, patch, field, key->second);
    }
    Json result = Json::array();
    for (const Json& item : patch) result.push_back(merge_field(Json(), item, "", as_text));
    return result;
  }
  if (!patch.is_object()) return as_text ? Json(scalar_text(patch)) : patch;

  Json result = base.is_object() && member(patch, "$patch") != "replace" ? base : Json::object();
  for (const auto& [key, value] : patch.get_ref<const Json::object_t&>()) {
    if (key == "$patch" && value == "replace") continue;
    if (key.starts_with('$'))
      fail_usage("the directive {}: {} is not supported here", key, scalar_text(value));
    if (value.is_null()) {
      result.erase(key);
    } else {
      Json merged = merge_field(member(result, key), value, key, as_text);
      result[key] = std::move(merged);
    }
  }
  return result;
}

}  // namespace

Json patch_pod(const Json& pod, const Json& patch) { return merge_field(pod, patch, "", false); }

}  // namespace sok::kube
