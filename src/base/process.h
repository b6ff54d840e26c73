#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "base/context.h"
#include "base/error.h"
#include "base/text.h"

namespace sok {

struct Program {
  Strings arguments;
  // Changes to the inherited environment; an empty optional removes the variable.
  std::map<std::string, std::optional<std::string>> variables{};
  bool inherit_input = false;
  bool inherit_errors = true;
};

class SpawnError : public Error {
 public:
  SpawnError(const std::string& program, int error_number);
  bool not_found;
};

// Starts a program found on PATH, with standard output on `output_fd`.
pid_t spawn(const Program& program, int output_fd);
// Its exit code, or 128 plus the signal that ended it.
int wait_for_exit(pid_t pid);

struct Captured {
  int exit_code = 0;
  std::string output;
};
// Runs a program to its end. It is killed when the context ends, or after 1 MiB of output.
Captured capture(const Program& program, const Context& context);

}  // namespace sok
