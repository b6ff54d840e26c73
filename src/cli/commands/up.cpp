#include "cli/commands/all.h"
#include "cli/commands/named.h"
#include "cli/failures.h"
#include "operations/presence.h"
#include "operations/python.h"

namespace sok::cli {
namespace {

// The token stays in its variable.
std::string python_line(spark::Target target, const std::string& token_variable) {
  const bool has_token = !std::exchange(target.token, "").empty();
  const std::string start = "from pyspark.sql import SparkSession; spark = SparkSession.builder.remote(\"" +
                            spark::connection_string(target);
  if (!has_token) return start + "\").getOrCreate()";
  return fmt::format(
      "import os, urllib.parse; {};authorization=Bearer%20\" + urllib.parse.quote(os.environ[{}], "
      "safe=\"\")).getOrCreate()",
      start, dump(token_variable));
}

int hold_tunnel(Invocation& run, const operations::Connection& connection) {
  const server::Link& link = *connection.link;
  const std::string& name = run.call.subject.name;
  const spark::Target target = operations::for_this_command(link.target());
  const std::jthread presence = operations::report_presence(target);
  run.say("\n{} is ready: {}\n  Connect   {}\n  Spark UI  {}\n\n{}\n", name,
          connection.readiness.runtime.text(), link.url(), link.ui_url(),
          python_line(target, run.args.text("--token-env", spark::kDefaultTokenVariable)));
  run.publish();
  run.console.note("Holding the tunnel; Ctrl-C closes it.");

  const diagnosis::Ending ending = operations::hold(run.call, connection);
  if (ending.kind == diagnosis::Ending::failed) {
    fail(ErrorCode::operation, "{} {}. For the cause: {}", name, ending.text(),
         run.command_line("app diagnose --app-id " + connection.server.driver.app_id));
  }
  run.console.note(ending.kind == diagnosis::Ending::deleted
                       ? phrase("{} {}, so the tunnel is closed.", name, ending.text())
                       : phrase("{} {}. To start it again: {}", name, ending.text(),
                                run.command_line("connect up " + name)));
  return 0;
}

int run_up(Invocation& run) {
  operations::UpRequest request = read_up_request(run.args);
  request.route.prefer_direct = false;
  bool holding = false;
  try {
    const operations::Connection connection = bring_up(run, request);
    const std::jthread offer = operations::offer_python(run.call, connection);
    holding = true;
    return hold_tunnel(run, connection);
  } catch (const Failure& failure) {
    if (failure.code == ErrorCode::usage || !run.call.subject.server) throw;
    if (failure.code == ErrorCode::interrupted && holding) {
      run.console.note("\nThe tunnel is closed, and the server keeps running.");
    } else {
      report_failure(run, failure);
    }
    run.console.note(how_to_leave(run));
    return exit_code(failure.code);
  }
}

}  // namespace

Command up_command() {
  return {"connect up",
          "Start or attach to a server, and hold a tunnel to it",
          "It waits until the server answers, then prints its URL. Ctrl-C closes the tunnel and leaves the "
          "server; `connect down` deletes it. "
          "With no image, it picks the official one that matches your PySpark.",
          {"connect up analysis --executors 2", "connect up analysis --file server.yaml --replace",
           "connect up shared --attach APP_ID"},
          Options{name_argument()} + up_flags(),
          run_up};
}

}  // namespace sok::cli
