#include "operations/scale.h"

#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "cli/invocation.h"

namespace sok::cli {
namespace {

int run_scale(Invocation& run) {
  run.console.hide_stages();
  const operations::Size size = operations::scale(
      run.call,
      {read_server(run), read_description(run.args).options.take(plan::Live::size), read_route(run.args)});
  run.document.update({{"min_executors", size.least}, {"max_executors", size.most}});
  run.say("{} {} {}.", run.args.text("SERVER"), size.running ? "goes to" : "is stopped, and will start with",
          size.text());
  return 0;
}

}  // namespace

Command scale_command() {
  return {
      "connect scale",
      "Change a running server's number of executors",
      "Sessions, views and running queries go on. Idle executors go first, and a name keeps the new size.",
      {"connect scale analysis --executors 8", "connect scale analysis --min-executors 0 --max-executors 20"},
      server_argument() +
          Options{{"--executors", "N", "This many; with 0, there are none until a query needs them"},
                  {"--min-executors", "N", "Scale with the load, down to this many"},
                  {"--max-executors", "N", "Scale with the load, up to this many"},
                  token_option()} +
          cluster_options("60s"),
      run_scale};
}

}  // namespace sok::cli
