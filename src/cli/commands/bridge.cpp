#include "bridge/serve.h"
#include "cli/commands/all.h"
#include "cli/failures.h"
#include "cli/invocation.h"

namespace sok::cli {
namespace {

int run_bridge(Invocation& run) {
  const std::optional<ErrorCode> failure = bridge::serve(run.signals.token());
  return failure ? exit_code(*failure) : 0;
}

}  // namespace

Command bridge_command() {
  return {.path = "bridge",
          .summary = "Serve the Python package",
          .description = "Its protocol is private, and changes between releases.",
          .examples = {},
          .options = {},
          .execute = run_bridge,
          .hidden = true};
}

}  // namespace sok::cli
