#include "image/packages.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "environment/cache.h"
#include "environment/layer.h"
#include "environment/provision.h"
#include "environment/requirements_file.h"
#include "environment/resolution.h"
#include "image/assets.h"
#include "image/minimums.h"

namespace sok::image {
namespace {

// Empty unless PyPI has a wheel of it.
std::string pin_of(const toml::table& package, bool with_hashes) {
  const toml::array* wheels = package["wheels"].as_array();
  if (wheels == nullptr || wheels->empty()) return "";
  std::string pin = fmt::format("{}=={}", package["name"].value_or(""), package["version"].value_or(""));
  for (const toml::node& wheel : *wheels) {
    if (!std::string_view(wheel.at_path("url").value_or("")).starts_with(python::kPypiFiles)) return "";
    if (with_hashes)
      pin += fmt::format(" \\\n    --hash=sha256:{}", wheel.at_path("hashes.sha256").value_or(""));
  }
  return pin;
}

// By name. Each keeps uv from asking an index for a package that this machine has from a path or a
// repository.
StringMap stand_ins_for_own_packages(const python::Installation& local,
                                     const python::Requirements& requirements, const Path& folder,
                                     const Context& context) {
  std::vector<python::Distribution> own;
  for (const python::Distribution& package : local.distributions) {
    if (package.is_private && !package.url.empty() && requirements.only_from.empty())
      own.push_back({package.name, package.version, {}, package.extras});
  }
  return python::write_stand_ins(local.executable, own, folder, context);
}

}  // namespace

Packages default_packages() { return {split(trim(assets().at("requirements-ml.txt")), '\n')}; }

Packages resolve_packages(const python::Installation& local, python::Requirements requirements,
                          const python::Target& target, const std::string& spark_version,
                          const Context& context) {
  const python::WorkFolder work;
  const bool with_hashes = std::ranges::any_of(requirements.files, python::may_have_hashes);
  for (const std::string& name : requirements.only_from.empty() ? python::pyspark_needs(true) : Strings())
    requirements.specs.push_back(name);
  Strings minimums;
  for (const auto& [name, version] : pyspark_minimums(spark_version))
    minimums.push_back(fmt::format("{}>={}", name, version));
  replace_file(work.path() / "left-out.txt", join(python::packages_never_sent(), "\n"));
  StringMap stand_ins = stand_ins_for_own_packages(local, requirements, work.path(), context);
  const auto run = [&](const char* command, Strings options) {
    options.insert(options.end(), {"--constraints", python::uv_file(work.path() / "constraints.txt"),
                                   "--excludes", python::uv_file(work.path() / "left-out.txt")});
    while (true) {
      Strings constraints = minimums;
      for (const auto& [name, wheel] : stand_ins)
        constraints.push_back(fmt::format("{} @ {}", name, python::uv_file(wheel)));
      replace_file(work.path() / "constraints.txt", join(constraints, "\n"));
      const Captured done =
          python::run_uv_pip(local, command, requirements, target, work.path(), options, context);
      if (done.exit_code == 0) return;
      const auto has_own_source = [&](const auto& each) {
        return contains(done.output, fmt::format("conflicting URLs for package `{}`", each.first));
      };
      if (std::erase_if(stand_ins, has_own_source) > 0) continue;
      fail_usage(
          "cannot install these packages for Python {} on Linux ({}), where PySpark needs {}. uv says:\n{}",
          target.python, target.machine, join(minimums, ", "), shorten(done.output, 3000));
    }
  };

  const Path lock = work.path() / "pylock.toml";
  run("compile", {"--output-file", lock});
  Packages packages;
  std::set<std::string> to_bundle;
  const toml::table locked = toml::parse_file(lock.string());
  for (std::size_t i = 0; locked["packages"][i].is_table(); ++i) {
    const toml::table* package = locked["packages"][i].as_table();
    if (const std::string name = (*package)["name"].value_or(""); stand_ins.contains(name)) {
      fail_usage(
          "your {} came from a path or a repository, so no index is asked for it; give that path or its "
          "wheel with {pip}",
          name);
    }
    if (const std::string pin = pin_of(*package, with_hashes); !pin.empty())
      packages.pins.push_back(pin);
    else
      to_bundle.insert((*package)["name"].value_or(""));
  }
  if (to_bundle.empty() && !with_hashes) return packages;

  run("install", {"--target", work.path() / "installed", "--no-editable"});  // which also checks the hashes
  std::vector<python::Contents> layers;
  for (const auto& package :
       python::describe(local.executable, {work.path() / "installed"}, {}, context).distributions) {
    if (!to_bundle.contains(package.name)) continue;
    layers.push_back(python::contents_of(package));
    packages.bundled.push_back({package.name, package.version});
  }
  const Strings keys = python::pack(layers, context);
  for (std::size_t i = 0; i < keys.size(); ++i) packages.bundled[i].layer = keys[i];
  return packages;
}

}  // namespace sok::image
