#pragma once

#include "image/requirements.h"

namespace sok::image {

struct Wheels {
  std::vector<Path> files;
  // Only the image's Python can tell whether these pins apply.
  Strings marked_without_wheel;
};

// The wheels in `folder` that the pins name. A pin without one is a usage error, unless it has a marker.
Wheels choose_wheels(const Requirements& requirements, const Path& folder);

}  // namespace sok::image
