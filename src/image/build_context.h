#pragma once

#include "base/context.h"
#include "image/recipe.h"

namespace sok::image {

// Writes all of the recipe's files into `folder` or none, and replaces nothing. Gives their relative paths.
Strings write_build_context(const Recipe& recipe, const Path& folder, const Context& context);

}  // namespace sok::image
