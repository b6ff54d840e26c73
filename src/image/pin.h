#pragma once

#include <string>

#include "base/text.h"

namespace sok::image {

// One NAME[EXTRAS]==VERSION ; MARKER of a requirements file.
struct Pin {
  std::string name;
  std::string extras;
  std::string version;
  std::string marker;
  Strings hashes;
  std::string place;  // FILE:LINE

  [[nodiscard]] std::string key() const;
  [[nodiscard]] std::string text() const { return name + "==" + version; }
};

// The spelling under which pip compares names: Scikit_Learn is scikit-learn.
std::string package_key(std::string_view name);

// Reads a requirement without its options. Anything but one exact version is a usage error.
Pin parse_pin(std::string_view text, const std::string& place);

}  // namespace sok::image
