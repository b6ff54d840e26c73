#include "plan/pod_field_types.h"

#include <set>

#include "base/text.h"

namespace sok::plan {
namespace {

// `field` is empty for an element of a list.
Json retyped_scalar(const Json& value, const std::string& field, const std::string& parent) {
  static const std::set<std::string> kHoldText = {"labels",      "annotations",      "nodeSelector",
                                                  "matchLabels", "volumeAttributes", "options",
                                                  "args",        "command",          "values"};
  static const std::set<std::string> kBooleans = {"allowPrivilegeEscalation",
                                                  "automountServiceAccountToken",
                                                  "enableServiceLinks",
                                                  "hostIPC",
                                                  "hostNetwork",
                                                  "hostPID",
                                                  "hostUsers",
                                                  "optional",
                                                  "privileged",
                                                  "readOnly",
                                                  "readOnlyRootFilesystem",
                                                  "runAsNonRoot",
                                                  "setHostnameAsFQDN",
                                                  "shareProcessNamespace",
                                                  "stdin",
                                                  "stdinOnce",
                                                  "tty"};
  if (kHoldText.contains(parent) || field == "value") return scalar_text(value);
  const std::string word = lowercase(scalar_text(value));
  if (kBooleans.contains(field)) {
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
  }
  const std::string digits = replace_all(word, "0o", "0");
  const bool octal = digits.starts_with('0') && digits.size() <= 5 &&
                     digits.find_first_not_of("01234567") == std::string::npos;
  return octal && (field == "defaultMode" || field == "mode") ? Json(std::stoi(digits, nullptr, 8)) : value;
}

void retype_fields(Json& value, const std::string& field, const std::string& parent) {
  if (value.is_structured()) {
    for (auto child = value.begin(); child != value.end(); ++child)
      retype_fields(*child, value.is_object() ? child.key() : "", field);
  } else if (!value.is_null()) {
    value = retyped_scalar(value, field, parent);
  }
}

}  // namespace

Json with_pod_field_types(Json patch) {
  retype_fields(patch, "", "");
  return patch;
}

}  // namespace sok::plan
