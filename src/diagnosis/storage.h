#pragma once

#include "diagnosis/evidence.h"
#include "diagnosis/finding.h"

namespace sok::diagnosis {

// Adds what is wrong with a live driver's disk, catalog or jars, in place of a finding about volumes in
// general.
void add_storage_findings(const Evidence& evidence, Findings& findings);

}  // namespace sok::diagnosis
