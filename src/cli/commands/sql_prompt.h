#pragma once

#include "cli/terminal/result_printer.h"
#include "operations/query.h"

namespace sok::cli {

// Runs what is typed until the input ends. A statement's failure or interruption ends only that statement.
void run_prompt(Invocation& run, operations::SqlSession& session, ResultPrinter& printer);

}  // namespace sok::cli
