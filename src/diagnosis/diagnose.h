#pragma once

#include "diagnosis/evidence.h"
#include "diagnosis/finding.h"

namespace sok::diagnosis {

// Pure. Gives at most one finding for each code and role, the gravest first.
Findings diagnose(const Evidence& evidence);

}  // namespace sok::diagnosis
