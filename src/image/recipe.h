#pragma once

#include "image/packages.h"

namespace sok::image {

inline constexpr const char* kRequirementsName = "requirements-ml.txt";
inline constexpr const char* kBundledListName = "bundled.txt";
inline constexpr const char* kBundledFolder = "packages";
inline constexpr const char* kInterpreterFolder = "interpreter";
inline constexpr const char* kGpuScriptName = "getGpusResources.sh";
// Inside the image.
inline constexpr const char* kPackagesHome = "/opt/spark-ml";

// What an image is made of.
struct Recipe {
  std::string spark_image;
  Packages packages;
  bool gpu_script = false;
  bool fast_start = false;

  // As NAME==VERSION.
  [[nodiscard]] Strings all_pins() const;
};

// The build context but for those two folders: each file's text under its relative path.
StringMap recipe_files(const Recipe& recipe);

}  // namespace sok::image
