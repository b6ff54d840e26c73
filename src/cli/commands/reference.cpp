#include "output/reference.h"

#include "cli/commands/all.h"
#include "cli/invocation.h"

namespace sok::cli {
namespace {

int run_reference(Invocation& run) {
  const std::string part = run.args.choice("PART", {"options", "findings", "python"});
  run.write(part == "options"
                ? output::options_tables()
                : (part == "findings" ? output::findings_table() : output::python_options_module()));
  return 0;
}

}  // namespace

Command reference_command() {
  return {.path = "reference",
          .summary = "Print a part of the source tree that comes from the declarations",
          .description = "`./dev generate` puts each in its place.",
          .examples = {},
          .options = {{"PART", "", "options, findings or python", Need::required}},
          .execute = run_reference,
          .hidden = true};
}

}  // namespace sok::cli
