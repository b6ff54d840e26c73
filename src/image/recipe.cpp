#include "image/recipe.h"

#include <fmt/format.h>

#include "driver/assets.h"
#include "image/assets.h"

namespace sok::image {
namespace {

constexpr const char* kFastStartFolder = "fast-start";

bool has_packages(const Recipe& recipe) { return !recipe.all_pins().empty(); }

std::string interpreter_steps() {
  return fmt::format(
      "COPY {1} {0}/{1}\n"
      "ENV PYSPARK_PYTHON={0}/{1}/bin/python3 PATH=\"{0}/{1}/bin:${{PATH}}\"\n"
      "# This Python was built to look for the certificates elsewhere.\n"
      "ENV SSL_CERT_FILE=\"${{SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}}\"\n",
      kPackagesHome, kInterpreterFolder);
}

std::string package_steps(const Packages& packages) {
  std::string text = packages.beside_the_bases
                         ? ""
                         : fmt::format(
                               "# pip would keep the base's packages under the new pins' names.\n"
                               "RUN [ ! -e {}/python ] || {{ echo 'The base image has pinned packages "
                               "already; build on its own "
                               "base, with all pins in one file.' >&2; exit 1; }}\n",
                               kPackagesHome);
  if (!packages.pins.empty()) {
    text += fmt::format(
        "COPY {1} {0}/\n"
        "# Exactly the pinned wheels, apart from the system's Python, which may be closed to pip (PEP 668).\n"
        "RUN python3 -m pip install --no-cache-dir --no-deps --only-binary=:all: \\\n"
        "    --target {0}/python --requirement {0}/{1} && chmod -R a+rX {0}/python {0}/{1}\n",
        kPackagesHome, kRequirementsName);
  }
  if (!packages.bundled.empty()) {
    text += fmt::format(
        "# These did not come from PyPI, so it is not asked for them.\nCOPY {1} {0}/python\nCOPY {2} {0}/\n",
        kPackagesHome, kBundledFolder, kBundledListName);
  }
  return text + fmt::format(
                    "# Python workers inherit this, on the driver and on executors.\n"
                    "ENV PYTHONPATH=\"{}/python${{PYTHONPATH:+:${{PYTHONPATH}}}}\"\n",
                    kPackagesHome);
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
  std::string text =
      fmt::format("ARG SPARK_IMAGE={}\n\nFROM ${{SPARK_IMAGE}}\nUSER root\n", recipe.spark_image);
  if (!recipe.packages.interpreter.layer.empty()) text += interpreter_steps();
  if (has_packages(recipe)) text += package_steps(recipe.packages);
  if (recipe.gpu_script)
    text += fmt::format("COPY {1} {0}/\nRUN chmod a+rx {0}/{1}\n", kPackagesHome, kGpuScriptName);
  return text + (recipe.fast_start ? fast_start_steps() : "") + "USER spark\n";
}

}  // namespace

Strings Recipe::all_pins() const {
  Strings pins;
  for (const std::string& line : packages.pins) pins.push_back(split(line, ' ').front());
  for (const python::Part& part : packages.bundled) pins.push_back(part.name + "==" + part.version);
  return pins;
}

StringMap recipe_files(const Recipe& recipe) {
  StringMap files = {{"Dockerfile", dockerfile(recipe)}};
  if (!recipe.packages.pins.empty()) files[kRequirementsName] = join(recipe.packages.pins, "\n") + "\n";
  for (const python::Part& part : recipe.packages.bundled)
    files[kBundledListName] += part.name + "==" + part.version + "\n";
  if (recipe.gpu_script) files[kGpuScriptName] = driver::gpu_discovery_script();
  for (const auto& [path, content] : assets()) {
    if (recipe.fast_start && path.starts_with(kFastStartFolder)) files[path] = content;
  }
  return files;
}

}  // namespace sok::image
