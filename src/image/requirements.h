#pragma once

#include <vector>

#include "base/files.h"
#include "image/pin.h"

namespace sok::image {

struct Requirements {
  std::string source;
  std::vector<Pin> pins;
  // Lines such as "--index-url URL".
  Strings index_options;
  // Pins of PySpark and of this tool, which a notebook needs and an image does not.
  std::vector<Pin> client_pins;

  // A file that pip reads to the same effect.
  [[nodiscard]] std::string text() const;
};

enum class Index { used, unused };

// What cannot be installed as exact wheels is a usage error. The lines of an unused index are skipped.
Requirements read_requirements(const Path& file, Index index);
// For text from elsewhere, such as an image: it may not name local files with -r.
Requirements parse_requirements(const std::string& text, const std::string& source);

}  // namespace sok::image
