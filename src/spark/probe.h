#pragma once

#include <optional>

#include "spark/session.h"

namespace sok::spark {

// Runs a query that needs an executor, and checks its answer.
void prove_executor(Session& session, const Context& context);

struct ExecutorPython {
  std::string version;
  bool has_pandas = false;
  bool has_pyarrow = false;

  // As the executor prints it, and as a name's record keeps it.
  static std::optional<ExecutorPython> from_json(const Json& fields);
  [[nodiscard]] Json to_json() const;
};

// The same proof in one query that also asks the executor's Python about itself, if it has one.
std::optional<ExecutorPython> prove_executor_and_read_python(Session& session, const Context& context);

// Runs Python source on an executor, with the interpreter that UDFs get, and gives the lines it prints.
std::vector<std::string> run_python_on_executor(Session& session, const std::string& source,
                                                const Context& context);

}  // namespace sok::spark
