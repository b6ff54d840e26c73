#pragma once

#include "base/process.h"
#include "environment/installation.h"
#include "environment/target.h"

namespace sok::python {

constexpr std::string_view kPypiFiles = "https://files.pythonhosted.org/";

// Packages as the user gives them. Only uv interprets them.
struct Requirements {
  Strings specs{};
  Strings files{};
  Path only_from{};        // a folder of wheels, in place of any index
  std::string occasion{};  // within one, ranges keep their versions and files are read once

  [[nodiscard]] bool empty() const { return specs.empty() && files.empty(); }
};

// A path for an option whose value uv would split at spaces.
std::string uv_file(const Path& path);

// Runs uv with the user's settings for pip. What it prints comes back without logins.
Captured run_uv(const Installation& local, Strings arguments, const Context& context);

// `uv pip COMMAND` for `target`. It writes what it needs for that to `folder`.
Captured run_uv_pip(const Installation& local, const std::string& command, const Requirements& requirements,
                    const Target& target, const Path& folder, const Strings& more, const Context& context);

}  // namespace sok::python
