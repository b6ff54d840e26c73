#pragma once

#include "image/requirements.h"

namespace sok::image {

// The wheels in `folder` that the pins name. A pin without one is a usage error, unless it has a marker.
std::vector<Path> choose_wheels(const Requirements& requirements, const Path& folder);

}  // namespace sok::image
