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
  // Pins of PySpark itself, which are set aside: an image's Spark brings its own.
  std::vector<Pin> pyspark_pins;

  // A file that pip reads to the same effect.
  [[nodiscard]] std::string text() const;
};

// What cannot be installed as exact wheels is a usage error.
Requirements read_requirements(const Path& file);
// For text from elsewhere, such as an image: it may not name local files with -r.
Requirements parse_requirements(const std::string& text, const std::string& source);

}  // namespace sok::image
