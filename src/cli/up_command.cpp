#include "cli/commands.h"
#include "cli/failures.h"
#include "cli/named_flags.h"

namespace sok::cli {
namespace {

std::string python_line(const server::Link& link, const std::string& token_variable) {
  const std::string start = "from pyspark.sql import SparkSession; spark = SparkSession.builder.remote(";
  if (link.target().token.empty()) return fmt::format("{}\"{}\").getOrCreate()", start, link.url());
  return fmt::format(
      "import os, urllib.parse; {}\"{}/;authorization=Bearer%20\" + urllib.parse.quote(os.environ[{}], "
      "safe=\"\")).getOrCreate()",
      start, link.url(), dump(token_variable));
}

int hold_tunnel(Invocation& call, NamedServer& named) {
  named.request().prefer_direct = false;
  const server::ConnectedServer connected = named.connect(call.args.text("--python"));
  const server::Link& link = *connected.link;
  const std::string& name = named.store().name();
  call.say("\n{} is ready: {}\n  Connect   {}\n  Spark UI  {}\n\n{}\n", name,
           connected.readiness.runtime.text(), link.url(), link.ui_url(),
           python_line(link, named.request().token_variable));
  call.publish();
  call.console.note("Holding the tunnel; Ctrl-C closes it.");

  const std::string reason = server::wait_until_stopped(call.api(), connected.handle, connected.driver,
                                                        Context(call.signals.token()));
  if (reason == "deleted") {
    call.console.note(name + " was deleted, so the tunnel is closed.");
  } else if (reason == "idle") {
    call.console.note(fmt::format("{} stopped: idle. To start it again: {}", name,
                                  call.command_line("connect up " + name)));
  } else {
    fail(ErrorCode::operation, "{} stopped: {}. For the cause: {}", name, reason,
         call.command_line("app diagnose --app-id " + connected.handle.run.app_id));
  }
  return 0;
}

int run_up(Invocation& call) {
  NamedServer named(call);
  try {
    return hold_tunnel(call, named);
  } catch (const Failure& failure) {
    if (failure.code == ErrorCode::usage || call.document["server"].is_null()) throw;
    if (failure.code == ErrorCode::interrupted && !call.document["url"].is_null()) {
      call.console.note("\nThe tunnel is closed, and the server keeps running.");
    } else {
      report_failure(call, failure);
    }
    call.console.note(named.how_to_leave());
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
