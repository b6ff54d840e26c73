#pragma once

#include "base/files.h"

// What must be known of a file of requirements before uv reads it. The files that it includes count too.
namespace sok::python {

// Throws a usage error if it is one of conda's files, whatever its name.
void check_not_condas(const Path& file);

// Also true if it includes what only uv can open, such as a URL.
bool may_have_hashes(const Path& file);

}  // namespace sok::python
