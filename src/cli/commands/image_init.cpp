#include "cli/commands/all.h"
#include "cli/commands/server_flags.h"
#include "cli/invocation.h"
#include "operations/init_image.h"
#include "plan/values.h"

namespace sok::cli {
namespace {

std::string image_argument(const Arguments& args, const char* flag, const std::string& fallback = "") {
  try {
    return args.has(flag) ? plan::values::image(args.text(flag)).get<std::string>() : fallback;
  } catch (const plan::values::Invalid& invalid) {
    fail_usage("{} \"{}\": {}", flag, args.text(flag), invalid.reason);
  }
}

operations::ImageRequest read_image_request(const Arguments& args) {
  if (args.text("DIR").empty()) fail_usage("DIR is empty; write . for the current folder");
  operations::ImageRequest request{.folder = args.text("DIR"),
                                   .spark_image = image_argument(args, "--spark-image"),
                                   .wheels = args.text("--wheels"),
                                   .no_packages = args.has("--no-packages"),
                                   .python_version = args.text("--python-version"),
                                   .platform = args.choice("--platform", {"linux/amd64", "linux/arm64"}),
                                   .gpu_script = args.has("--gpu-script"),
                                   .fast_start = args.has("--fast-start"),
                                   .route = read_route(args),
                                   .client = read_client(args)};
  for (const std::string name : {"pip", "requirements"}) {
    if (args.has("--" + name)) request.packages.set_flag(*plan::setting_of({name}), args.all("--" + name));
  }
  if (args.has("--freeze"))
    request.frozen_from = operations::ServerWord{args.text("--freeze"), args.text("--namespace")};
  return request;
}

// Each is {purpose, command}.
Json steps_to_build(const operations::ImageRequest& request, const std::string& tag) {
  Json steps = Json::array();
  const auto add = [&](const std::string& purpose, const std::string& command) {
    steps.push_back({{"purpose", purpose}, {"command", command}});
  };
  add("Build, for the nodes' processor",
      fmt::format("docker build --platform {} --tag {} {}", request.platform, shell_word(tag),
                  shell_word(request.folder)));
  add("Push", "docker push " + shell_word(tag));
  add("Start a server (a private registry needs --image-pull-secret NAME)",
      "spark-on-k8s connect up ml --image " + shell_word(tag));
  add("Compare it with the pins and with your Python", "spark-on-k8s image check ml");
  return steps;
}

int run_image_init(Invocation& run) {
  run.console.hide_stages();
  const std::string tag = image_argument(run.args, "--tag", "registry.example.com/spark-ml:1");
  const operations::ImageRequest request = read_image_request(run.args);
  const auto [recipe, files] = operations::init_image(run.call, request);
  const Strings pins = recipe.all_pins();
  const Json steps = steps_to_build(request, tag);
  run.document.update({{"directory", request.folder.string()},
                       {"spark_image", recipe.spark_image},
                       {"files", files},
                       {"pins", pins},
                       {"next_steps", steps}});
  const python::Part& interpreter = recipe.packages.interpreter;
  run.say("Wrote {}: {} with {}{} package{}{}.", (request.folder / "Dockerfile").string(), recipe.spark_image,
          interpreter.layer.empty() ? "" : "Python " + interpreter.version + " and ", pins.size(),
          pins.size() == 1 ? "" : "s", recipe.fast_start ? ", and fast start" : "");
  for (const Json& step : steps) run.say("\n# {}\n{}", text_at(step, "purpose"), text_at(step, "command"));
  return 0;
}

}  // namespace

Command image_init_command() {
  return {
      "image init",
      "Write a Dockerfile that adds pinned Python packages to Spark",
      "It writes a build context, replaces no file, and prints the commands to build and push.",
      {"image init ml-image --spark-image IMAGE --python-version 3.12 --requirements requirements.txt",
       "image init ml-image --freeze analysis --fast-start"},
      Options{
          {"DIR", "", "The folder to write to", Need::required},
          {"--spark-image", "IMAGE", "The Spark image to build on"},
          {"--pip", "SPEC", "A package, as pip takes it (default: scikit-learn)", Need::repeatable},
          {"--requirements", "FILE", "A file of such packages", Need::repeatable, "Options", "-r"},
          {"--wheels", "FOLDER", "Take packages from this folder alone, with no index"},
          {"--no-packages", "", "Add no Python packages"},
          {"--python-version", "VERSION", "Add this Python, such as 3.12 (default: keep the base's)"},
          {"--freeze", "SERVER", "Take the Python and the packages that this server's UDFs got last"},
          {"--platform", "PLATFORM", "linux/amd64 or linux/arm64 (default: linux/amd64)"},
          {"--fast-start", "", "Add a class-data archive, so that drivers and executors start sooner"},
          {"--gpu-script", "", "Add a GPU discovery script (--executor-gpus brings its own)"},
          {"--tag", "IMAGE", "The new image's name, for the printed commands"},
          {"--python", "PROGRAM", "The Python whose uv and pip settings to use (default: the first on PATH)"},
          namespace_option(),
          token_option()} +
          cluster_options("60s, for connecting only"),
      run_image_init};
}

}  // namespace sok::cli
