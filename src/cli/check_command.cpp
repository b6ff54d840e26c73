#include <future>

#include "cli/commands.h"
#include "cli/server_argument.h"
#include "server/local_python.h"
#include "spark/probe.h"

namespace sok::cli {
namespace {

int run_check(Invocation& call) {
  const spark::Profile profile =
      spark::read_profile(call.args.text("FILE"), call.args.text("--profile", "default"));
  const std::string endpoint = spark::endpoint_url(profile.address);
  call.document.update({{"endpoint", endpoint}, {"query_ready", false}});
  const Context context = call.timed_context(60s);
  auto asking = std::async(std::launch::async, server::ask_local_python, call.args.text("--python"), context);
  spark::Session session(profile.target());
  const std::string spark_version = session.spark_version(context);
  spark::prove_executor(session, context);

  const server::LocalPython python = asking.get();
  server::warn_of_mismatches(python, {spark_version, nullptr}, call.console);
  call.document.update({{"query_ready", true},
                        {"spark_version", spark_version},
                        {"client_version", text_or_null(python.pyspark_version)}});
  call.say("{} answers queries: Spark {}.", endpoint, spark_version);
  return 0;
}

}  // namespace

Command check_command() {
  return {"connect check",
          "Run a query through a connection profile",
          "It works with any Spark Connect server, and does not use Kubernetes.",
          {"connect check connect.toml --profile notebook"},
          {{"FILE", "", "A TOML file of profiles", Need::required},
           {"--profile", "NAME", "The profile in that file (default: default)"},
           python_option(),
           output_option(),
           timeout_option("60s")},
          run_check};
}

}  // namespace sok::cli
