#include "cli/server_flags.h"

#include "plan/manifests.h"

namespace sok::cli {

Options server_flags() {
  Options options = {{"--file", "FILE", "A YAML file of server options, or - for standard input; flags win",
                      Need::optional, "Server", "-f"}};
  const plan::ServerConfig defaults;
  for (const plan::Setting& setting : plan::settings()) {
    const bool many = setting.shape == plan::Shape::list || setting.shape == plan::Shape::mapping;
    const std::string usual = setting.shape == plan::Shape::single ? scalar_text(setting.get(defaults)) : "";
    options.push_back(
        {setting.flag, setting.placeholder, setting.help + (usual.empty() ? "" : " (default: " + usual + ")"),
         many ? Need::repeatable : Need::optional, setting.group, setting.flag == "--namespace" ? "-n" : ""});
  }
  return options;
}

plan::ServerOptions read_server_options(const Arguments& args) {
  if (args.all("--file").size() > 1) fail_usage("--file can be given once");
  plan::ServerOptions options;
  if (args.has("--file")) options = plan::ServerOptions::from_file(args.text("--file"));
  plan::ServerOptions flags;
  for (const plan::Setting& setting : plan::settings()) {
    if (args.has(setting.flag)) flags.set_flag(setting, args.all(setting.flag));
  }
  options.overlay(flags);
  return options;
}

plan::ServerConfig read_server_config(Invocation& call) {
  plan::ServerConfig config = read_server_options(call.args).resolve();
  plan::build_manifests(config, "check");
  config.namespace_name = call.choose_namespace(config.namespace_name);
  return config;
}

}  // namespace sok::cli
