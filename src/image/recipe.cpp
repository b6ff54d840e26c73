#include "image/recipe.h"

#include <fmt/core.h>

#include "driver/assets.h"
#include "image/assets.h"

namespace sok::image {
namespace {

constexpr const char* kFastStartFolder = "fast-start";

// A stage of its own, so that no wheel stays in the image's layers.
std::string packages_stage(const Recipe& recipe) {
  std::string text = fmt::format("FROM ${{SPARK_IMAGE}} AS packages\nUSER root\nCOPY {} {}/\n",
                                 kRequirementsName, kPackagesHome);
  if (recipe.gpu_script) text += fmt::format("COPY {} {}/\n", kGpuScriptName, kPackagesHome);
  const bool local = recipe.wheels && !recipe.wheels->empty();
  if (local) text += fmt::format("COPY {} /tmp/wheels\n", kWheelsFolder);
  if (!recipe.requirements.pins.empty()) {
    text += fmt::format(
        "# Exactly the pinned wheels, apart from the system's Python, which may be closed to pip (PEP 668).\n"
        "RUN python3 -m pip install --no-cache-dir --no-deps --only-binary=:all: \\\n"
        "{0}"
        "    --target {1}/python --requirement {1}/{2}\n",
        recipe.wheels ? "    --no-index --find-links /tmp/wheels \\\n" : "", kPackagesHome,
        kRequirementsName);
  }
  if (!recipe.wheels && !recipe.requirements.index_options.empty()) {
    text += fmt::format(
        "# An index's address may be private, so it stays out of the image.\nRUN sed -i '/^-/d' {}/{}\n",
        kPackagesHome, kRequirementsName);
  }
  return text + fmt::format("RUN chmod -R a+rX {}{}\n", kPackagesHome,
                            recipe.gpu_script
                                ? fmt::format(" && chmod a+x {}/{}", kPackagesHome, kGpuScriptName)
                                : "");
}

// The archive records the size and time of each jar, so it is made in the image that will use it.
std::string fast_start_steps() {
  return fmt::format(
      "# Runs Spark once and archives the classes that it loads. Add any jars to Spark before this step.\n"
      "COPY {0} /tmp/{0}\n"
      "RUN python3 -B /tmp/{0}/train.py && rm -r /tmp/{0}\n"
      "ENV JAVA_HOME=/opt/fast-start/jdk\n",
      kFastStartFolder);
}

std::string dockerfile(const Recipe& recipe) {
  return fmt::format(
      "ARG SPARK_IMAGE={0}\n\n"
      "{1}\n"
      "FROM ${{SPARK_IMAGE}}\n"
      "USER root\n"
      "COPY --from=packages {2} {2}\n"
      "# Python workers inherit this, on the driver and on executors.\n"
      "ENV PYTHONPATH=\"{2}/python${{PYTHONPATH:+:${{PYTHONPATH}}}}\"\n"
      "{3}"
      "USER spark\n",
      recipe.spark_image, packages_stage(recipe), kPackagesHome, recipe.fast_start ? fast_start_steps() : "");
}

}  // namespace

Requirements default_requirements() {
  return parse_requirements(assets().at(kRequirementsName), "the default pins");
}

StringMap recipe_files(const Recipe& recipe) {
  Requirements requirements = recipe.requirements;
  if (recipe.wheels) requirements.index_options.clear();
  StringMap files = {{"Dockerfile", dockerfile(recipe)}, {kRequirementsName, requirements.text()}};
  if (recipe.gpu_script) files[kGpuScriptName] = driver::gpu_discovery_script();
  for (const auto& [path, content] : assets()) {
    if (recipe.fast_start && path.starts_with(kFastStartFolder)) files[path] = content;
  }
  return files;
}

}  // namespace sok::image
