#pragma once

#include "image/recipe.h"
#include "operations/connect.h"

namespace sok::operations {

struct ImageRequest {
  Path folder;
  std::string spark_image{};       // that of `frozen_from`, if empty
  plan::ServerOptions packages{};  // pip and requirements
  Path wheels{};
  bool no_packages = false;
  std::string python_version{};  // the base's stays, if empty
  std::string platform = "linux/amd64";
  std::optional<ServerChoice> frozen_from{};
  bool gpu_script = false;
  bool fast_start = false;
  Route route{};
  Client client{};
};

struct WrittenImage {
  image::Recipe recipe;
  Strings files;
};

// Writes a build context, whole or not at all.
WrittenImage init_image(Call& call, const ImageRequest& request);

}  // namespace sok::operations
