#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"

namespace sok::cli {
namespace {

int run_check(Invocation& run) {
  const spark::Profile profile =
      spark::read_profile(run.args.text("FILE"), run.args.text("--profile", "default"));
  const std::string endpoint = spark::endpoint_url(profile.address);
  run.document.update({{"endpoint", endpoint}, {"query_ready", false}});
  const operations::ProfileCheck check = operations::check_profile(run.call, profile, read_client(run.args));
  run.document.update({{"query_ready", true},
                       {"spark_version", check.spark_version},
                       {"client_version", text_or_null(check.client.pyspark_version)}});
  run.say("{} answers queries: Spark {}.", endpoint, check.spark_version);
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
