#pragma once

#include "environment/installation.h"
#include "environment/target.h"

namespace sok::python {

// The key of a layer in the cache with a Python for `target`: uv's own build, or else conda-forge's.
std::string interpreter_layer(const Installation& local, const Target& target, const Context& context);

}  // namespace sok::python
