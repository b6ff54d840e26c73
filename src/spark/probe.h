#pragma once

#include "spark/session.h"

namespace sok::spark {

// Runs a query that needs an executor, and checks its answer.
void prove_executor(Session& session, const Context& context);

// The same proof in one query that also asks the executor's Python about itself. Gives
// {python_version, pandas, pyarrow}, or null where it has no Python.
Json prove_executor_and_read_python(Session& session, const Context& context);

// Runs Python source on an executor, with the interpreter that UDFs get, and gives the lines it prints.
std::vector<std::string> run_python_on_executor(Session& session, const std::string& source,
                                                const Context& context);

}  // namespace sok::spark
