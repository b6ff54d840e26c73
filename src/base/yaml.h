#pragma once

#include <map>
#include <string>

#include "base/files.h"
#include "base/json.h"

namespace sok {

// A YAML or JSON file. A plain scalar is a number or a boolean only if it prints back as it was typed,
// so `007`, `1.10` and `on` stay text.
struct Document {
  Json root;
  std::string source{};
  std::map<std::string, int> lines{};  // by "/a/0/b"

  // "FILE:LINE" of that value or its nearest parent.
  [[nodiscard]] std::string where(std::string path) const;
};

Document parse_yaml(const std::string& text, const std::string& source);
Document read_yaml(const Path& path, std::string_view what, std::size_t limit = kMiB);

// Quotes each string that a YAML 1.1 or 1.2 reader could take for something else.
std::string to_yaml(const Json& value);

}  // namespace sok
