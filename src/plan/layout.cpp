#include "plan/layout.h"

#include "base/encoding.h"
#include "kube/names.h"

namespace sok::plan {

// It begins a Service's name, which must start with a letter.
bool is_server_name(std::string_view name) { return kube::is_dns_label(name) && name[0] >= 'a'; }

bool is_app_id(std::string_view word) {
  const std::string_view suffix = word.substr(word.rfind('-') + 1);
  return is_server_name(word) && suffix.size() == 32 &&
         suffix.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_reserved_label(std::string_view key) {
  return key.starts_with("spark-on-k8s.io/") || key.starts_with("spark-app-") ||
         key.starts_with("spark-exec-") || key == "spark-role" || key == "spark-version";
}

bool is_reserved_variable(std::string_view name) {
  return name.starts_with("SPARK_") || name.starts_with("_SPARK_") || name == "BASH_ENV";
}

std::string make_app_id(std::string_view name, std::string_view suffix) {
  // 22 + 1 + 32 digits leave room for "-connect" in a Service's 63 characters.
  std::string id;
  for (const char c : std::string(name.substr(0, 22)) + "-") {
    if (c != '-' || !id.ends_with('-')) id += c;
  }
  return id.append(suffix);
}

std::string random_app_id(std::string_view name) { return make_app_id(name, random_hex(32)); }

}  // namespace sok::plan
