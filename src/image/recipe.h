#pragma once

#include <optional>

#include "base/json.h"
#include "image/wheels.h"

namespace sok::image {

inline constexpr const char* kRequirementsName = "requirements-ml.txt";
inline constexpr const char* kWheelsFolder = "wheels";
inline constexpr const char* kGpuScriptName = "getGpusResources.sh";
// Inside the image.
inline constexpr const char* kPackagesHome = "/opt/spark-ml";

// What an image is made of.
struct Recipe {
  std::string spark_image;
  Requirements requirements;
  // Without them, pip uses an index.
  std::optional<Wheels> wheels{};
  bool gpu_script = false;
  bool fast_start = false;
};

// pandas, PyArrow and scikit-learn, with all that they need.
Requirements default_requirements();

// The build context but for the wheels: each file's text under its relative path.
StringMap recipe_files(const Recipe& recipe);

}  // namespace sok::image
