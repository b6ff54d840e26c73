#pragma once

#include "base/error.h"

namespace sok::cli {

class Invocation;

int exit_code(ErrorCode code);
// {code, message}, and a `reason` where a recorded identity did not match.
Json error_json(const Failure& failure);

// Tells the user what failed and what is left in the cluster, and puts both in the document.
void report_failure(Invocation& call, const Failure& failure);

}  // namespace sok::cli
