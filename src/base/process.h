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
  bool errors_as_output = false;
  std::size_t output_limit_mib = 1;  // for `capture`
};

class SpawnError : public Error {
 public:
  SpawnError(const std::string& program, int error_number);
  bool not_found;
};

// The first of these `folders` and those on PATH that holds the program; empty if none does.
std::string find_program(const std::string& name, Strings folders = {});

// Starts a program found on PATH, with standard output on `output_fd`.
pid_t spawn(const Program& program, int output_fd);
// Its exit code, or 128 plus the signal that ended it.
int wait_for_exit(pid_t pid);

struct Captured {
  int exit_code = 0;
  std::string output;
};
// Runs a program to its end. It is killed when the context ends, or its output passes the limit.
Captured capture(const Program& program, const Context& context);

}  // namespace sok
