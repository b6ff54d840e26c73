#include "image/recipe.h"

#include <fmt/core.h>

#include "driver/assets.h"
#include "image/assets.h"

namespace sok::image {
namespace {

constexpr const char* kFastStartFolder = "fast-start";

std::string install_steps(const Recipe& recipe) {
  std::string text = fmt::format(
      "# pip would keep the base's packages under the new pins' names.\n"
      "RUN [ ! -e {0}/python ] || {{ echo 'The base image has pinned packages already; build on its own "
      "base, with all pins in one file.' >&2; exit 1; }}\n"
      "COPY {1} {0}/\n",
      kPackagesHome, kRequirementsName);
  if (recipe.wheels && !recipe.wheels->files.empty())
    text += fmt::format("COPY {} /tmp/wheels\n", kWheelsFolder);
  text += fmt::format(
      "# Exactly the pinned wheels, apart from the system's Python, which may be closed to pip (PEP 668).\n"
      "RUN python3 -m pip install --no-cache-dir --no-deps --only-binary=:all: \\\n"
      "{0}"
      "    --target {1}/python --requirement {1}/{2}\n",
      recipe.wheels ? "    --no-index --find-links /tmp/wheels \\\n" : "", kPackagesHome, kRequirementsName);
  if (!recipe.requirements.index_options.empty()) {
    text += fmt::format(
        "# An index's address may be private, so it stays out of the image.\nRUN sed -i '/^-/d' {}/{}\n",
        kPackagesHome, kRequirementsName);
  }
  return text;
}

// A stage of its own, so that no wheel stays in the image's layers.
std::string packages_stage(const Recipe& recipe) {
  std::string text = "FROM ${SPARK_IMAGE} AS packages\nUSER root\n";
  if (!recipe.requirements.pins.empty()) text += install_steps(recipe);
  if (recipe.gpu_script) text += fmt::format("COPY {} {}/\n", kGpuScriptName, kPackagesHome);
  return text + fmt::format("RUN chmod -R a+rX {}{}\n\n", kPackagesHome,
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
  const bool has_pins = !recipe.requirements.pins.empty();
  const bool staged = has_pins || recipe.gpu_script;
  std::string text = fmt::format("ARG SPARK_IMAGE={}\n\n{}FROM ${{SPARK_IMAGE}}\nUSER root\n",
                                 recipe.spark_image, staged ? packages_stage(recipe) : "");
  if (staged) text += fmt::format("COPY --from=packages {0} {0}\n", kPackagesHome);
  if (has_pins) {
    text += fmt::format(
        "# Python workers inherit this, on the driver and on executors.\n"
        "ENV PYTHONPATH=\"{}/python${{PYTHONPATH:+:${{PYTHONPATH}}}}\"\n",
        kPackagesHome);
  }
  return text + (recipe.fast_start ? fast_start_steps() : "") + "USER spark\n";
}

}  // namespace

Requirements default_requirements() {
  return parse_requirements(assets().at(kRequirementsName), "the default pins");
}

StringMap recipe_files(const Recipe& recipe) {
  StringMap files = {{"Dockerfile", dockerfile(recipe)}};
  if (!recipe.requirements.pins.empty()) files[kRequirementsName] = recipe.requirements.text();
  if (recipe.gpu_script) files[kGpuScriptName] = driver::gpu_discovery_script();
  for (const auto& [path, content] : assets()) {
    if (recipe.fast_start && path.starts_with(kFastStartFolder)) files[path] = content;
  }
  return files;
}

}  // namespace sok::image
