#pragma once

#include "base/json.h"

namespace sok::image {

// The files under assets/, embedded at build time, by their paths there.
const StringMap& assets();

}  // namespace sok::image
