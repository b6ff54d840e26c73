#include "cli/commands/server_flags.h"

namespace sok::cli {

Options server_flags() {
  Options options = {{"--file", "FILE", "A YAML file of server options, or - for standard input; flags win",
                      Need::optional, "Server", "-f"},
                     {"--properties-file", "FILE", "A spark-defaults.conf; the file above and flags win",
                      Need::optional, "Server"}};
  for (const plan::Setting& setting : plan::settings()) {
    options.push_back({setting.flag, setting.placeholder, setting.help_with_default(),
                       setting.repeatable() ? Need::repeatable : Need::optional, setting.group,
                       setting.flag == "--namespace" ? "-n" : ""});
  }
  return options;
}

operations::Description read_description(const Arguments& args) {
  if (args.all("--file").size() > 1) fail_usage("--file can be given once");
  operations::Description description{.file = args.text("--file"),
                                      .properties = args.text("--properties-file")};
  for (const plan::Setting& setting : plan::settings()) {
    if (args.has(setting.flag)) description.options.set_flag(setting, args.all(setting.flag));
  }
  return description;
}

Options server_argument(operations::Purpose purpose) {
  return {{"SERVER", "",
           purpose == operations::Purpose::use
               ? "A receipt file, a name given to `connect up`, or an application ID"
               : "A receipt file, or a name given to `connect up`",
           Need::required},
          namespace_option()};
}

operations::ServerWord read_server(Invocation& run) {
  run.document["server"] = nullptr;
  return {run.args.text("SERVER"), run.args.text("--namespace")};
}

Option python_option() {
  return {"--python", "PROGRAM",
          "The client's Python, whose version and packages UDFs get (default: the first on PATH)"};
}

operations::Client read_client(const Arguments& args) { return {.program = args.text("--python")}; }

Option token_option() {
  return {"--token-env", "NAME",
          fmt::format("The variable with the token of an --access token server (default: {})",
                      spark::kDefaultTokenVariable)};
}

operations::Route read_route(const Arguments& args) {
  return {.token_variable = args.text("--token-env"),
          .local_port = args.integer("--local-port", 1, 65535),
          .shared = args.has("--share-tunnel")};
}

}  // namespace sok::cli
