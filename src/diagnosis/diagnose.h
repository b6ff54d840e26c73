#pragma once

#include <optional>

#include "diagnosis/evidence.h"
#include "diagnosis/finding.h"

namespace sok::diagnosis {

// Pure. Gives at most one finding for each code and role, the gravest first.
Findings diagnose(const Evidence& evidence);

// For a driver that answers without its extension. It is fatal unless the server asks nothing of that.
std::optional<Finding> explain_missing_extension(const Json& driver);

}  // namespace sok::diagnosis
