#include "cli/commands/all.h"
#include "cli/invocation.h"
#include "image/build_context.h"
#include "image/minimums.h"
#include "image/wheels.h"
#include "plan/connectors.h"
#include "plan/values.h"

namespace sok::cli {
namespace {

std::string image_argument(const Arguments& args, const char* flag, const std::string& fallback = "") {
  try {
    return plan::values::image(args.text(flag, fallback));
  } catch (const plan::values::Invalid& invalid) {
    fail_usage("{} \"{}\": {}", flag, args.text(flag), invalid.reason);
  }
}

image::Recipe read_recipe(const Arguments& args) {
  image::Recipe recipe{.spark_image = image_argument(args, "--spark-image"),
                       .requirements = {},
                       .gpu_script = args.has("--gpu-script"),
                       .fast_start = args.has("--fast-start")};
  // Only in the official images is the tag known to be Spark's version.
  if (contains(recipe.spark_image, "apache/spark:3.") || recipe.spark_image.starts_with("spark:3."))
    fail_usage("--spark-image \"{}\": is Spark 3, and a server needs Spark 4", recipe.spark_image);
  if (args.has("--no-packages")) {
    if (args.has("--requirements") || args.has("--wheels"))
      fail_usage("--no-packages cannot go with --requirements or --wheels");
    return recipe;
  }
  const auto index = args.has("--wheels") ? image::Index::unused : image::Index::used;
  recipe.requirements = args.has("--requirements")
                            ? image::read_requirements(args.text("--requirements"), index)
                            : image::default_requirements();
  if (recipe.requirements.pins.empty()) {
    fail_usage("{} pins no package to install; for an image without any, give --no-packages",
               recipe.requirements.source);
  }
  image::refuse_pins_below_minimums(recipe.requirements, recipe.spark_image);
  if (args.has("--wheels")) recipe.wheels = image::choose_wheels(recipe.requirements, args.text("--wheels"));
  return recipe;
}

void warn_about_pins(const image::Recipe& recipe, Console& console) {
  const image::Requirements& requirements = recipe.requirements;
  for (const auto& pin : requirements.client_pins) {
    console.warning("client_left_out",
                    fmt::format("{}: {} is left out, since {}", pin.place, pin.text(),
                                pin.key() == "spark-on-k8s" ? "only the notebook needs it"
                                                            : "the image's Spark brings its own"));
  }
  if (recipe.wheels && !recipe.wheels->marked_without_wheel.empty()) {
    console.warning(
        "wheel_missing",
        fmt::format("the build will fail if the image meets the marker of a pin that has no wheel: {}",
                    shorten(join(recipe.wheels->marked_without_wheel, ", "), 600)));
  }
  Strings absent = {"numpy", "pandas", "pyarrow"};
  for (const auto& pin : requirements.pins) std::erase(absent, pin.key());
  if (!absent.empty() && !requirements.pins.empty()) {
    console.warning("image_lacks_packages",
                    fmt::format("pandas UDFs need {}, which you do not pin and apache/spark does not have",
                                join(absent, ", ")));
  }
}

// Each is {purpose, command}.
Json next_steps(const image::Recipe& recipe, const Path& folder, const std::string& tag) {
  Json steps = Json::array();
  const auto add = [&](const std::string& purpose, const std::string& command) {
    steps.push_back({{"purpose", purpose}, {"command", command}});
  };
  if (!recipe.requirements.pins.empty()) {
    const std::string spark = plan::spark_version_in_tag(recipe.spark_image);
    const bool known = contains(recipe.spark_image, "apache/spark:") && (spark == "4.0" || spark == "4.1");
    add(fmt::format("Verify the pins{}: this must list them and nothing more",
                    known ? "" : " (put in the image's Python version)"),
        fmt::format(
            "uv pip compile {} --python-version {} --python-platform x86_64-manylinux_2_28 "
            "--only-binary :all: --no-annotate{}{}",
            shell_word(folder / image::kRequirementsName), known ? "3.10" : "3.12",
            // Another pin may need PySpark, which has no wheel.
            recipe.requirements.client_pins.empty() ? "" : " --no-binary pyspark --no-emit-package pyspark",
            recipe.wheels ? " --no-index --find-links " + shell_word(folder / image::kWheelsFolder) : ""));
  }
  add("Build, for the nodes' processor",
      fmt::format("docker build --platform linux/amd64 --tag {} {}", shell_word(tag), shell_word(folder)));
  add("Push", "docker push " + shell_word(tag));
  add("Start a server (a private registry needs --image-pull-secret NAME)",
      "spark-on-k8s connect up ml --image " + shell_word(tag));
  add("Compare it with the pins and with your Python", "spark-on-k8s image check ml");
  return steps;
}

int run_image_init(Invocation& run) {
  const Path folder = run.args.text("DIR");
  if (folder.empty()) fail_usage("DIR is empty; write . for the current folder");
  const std::string tag = image_argument(run.args, "--tag", "registry.example.com/spark-ml:1");
  const image::Recipe recipe = read_recipe(run.args);
  const Strings files = image::write_build_context(recipe, folder, run.call.timed(24h));
  warn_about_pins(recipe, run.console);

  Strings pins;
  for (const auto& pin : recipe.requirements.pins) pins.push_back(pin.text());
  const Json steps = next_steps(recipe, folder, tag);
  run.document.update({{"directory", folder.string()},
                       {"spark_image", recipe.spark_image},
                       {"files", files},
                       {"pins", pins},
                       {"next_steps", steps},
                       {"warnings", run.console.warnings()}});
  run.say("Wrote {}: {} with {} {}pin{}{}.", (folder / "Dockerfile").string(), recipe.spark_image,
          pins.size(), run.args.has("--requirements") || pins.empty() ? "" : "default ",
          pins.size() == 1 ? "" : "s", recipe.fast_start ? " and fast start" : "");
  for (const Json& step : steps) run.say("\n# {}\n{}", text_at(step, "purpose"), text_at(step, "command"));
  return 0;
}

}  // namespace

Command image_init_command() {
  return {
      "image init",
      "Write a Dockerfile that adds pinned Python packages to Spark",
      "It writes a build context, replaces no file, and prints the commands to verify, build and push.",
      {"image init ml-image --spark-image apache/spark:4.3.0-scala2.13-java21-python3-ubuntu",
       "image init ml-image --spark-image IMAGE --requirements requirements.txt --fast-start"},
      {{"DIR", "", "The folder to write to", Need::required},
       {"--spark-image", "IMAGE", "The Spark image to build on; it needs Python and pip", Need::required},
       {"--requirements", "FILE",
        "Every package as NAME==VERSION, dependencies included (default: pandas, PyArrow and scikit-learn)",
        Need::optional, "Options", "-r"},
       {"--wheels", "FOLDER", "Install from the wheels in this folder, with no index"},
       {"--no-packages", "", "Add no Python packages"},
       {"--fast-start", "", "Add a class-data archive, so that drivers and executors start sooner"},
       {"--gpu-script", "", "Add a GPU discovery script (--executor-gpus brings its own)"},
       {"--tag", "IMAGE", "The new image's name, for the printed commands"},
       output_option()},
      run_image_init};
}

}  // namespace sok::cli
