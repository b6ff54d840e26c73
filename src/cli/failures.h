#pragma once

#include "base/error.h"

namespace sok::cli {

class Invocation;

int exit_code(ErrorCode code);

// Tells the user what failed and what is left in the cluster, and puts both in the document.
void report_failure(Invocation& run, const Failure& failure);

}  // namespace sok::cli
