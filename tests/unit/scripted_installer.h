#pragma once

#include <algorithm>
#include <deque>

#include "environment/installer.h"
#include "test_folder.h"

namespace sok::scripted {

// Writes a package's files and its RECORD into `site`.
inline python::Distribution installed(const Path& site, python::Distribution package, FileTexts files) {
  const std::string own = fmt::format("{}-{}.dist-info", package.name, package.version);
  std::string record = own + "/RECORD,,\n";
  for (const auto& file : files) record += file.first + ",,\n";
  files[own + "/RECORD"] = record;
  TestFolder::write_in(site, files);
  package.folder = site / own;
  return package;
}

// In place of uv, with an index that has one version of each package. A package's needs are bare names.
class ScriptedInstaller : public python::Installer {
 public:
  // What uv was told, by its lines.
  struct Run {
    Strings constraints;
    Strings overrides;
    bool may_build;
  };

  Captured pip(const std::string& command, const python::Requirements& requirements,
               const python::Target& /*target*/, const Path& /*folder*/, const Strings& options) override {
    const auto value_of = [&](const char* option) { return *std::next(std::ranges::find(options, option)); };
    if (command == "compile") {
      replace_file(value_of("--output-file"),
                   index_is_pypi ? python::kPypiFiles : "https://example.invalid/");
      return {};
    }
    const auto lines_of = [&](const char* option) {
      const Path file = replace_all(value_of(option), "file://", "");
      return split(TestFolder::bytes_of(file), '\n');
    };
    runs.push_back({lines_of("--constraints"), lines_of("--overrides"),
                    std::ranges::count(options, "--only-binary") == 0});
    if (!complaints.empty()) {
      Captured done{1, complaints.front()};
      complaints.pop_front();
      return done;
    }
    result_.clear();
    for (Strings wanted = requirements.specs; !wanted.empty();) {
      const std::string name = replace_all(split(wanted.back(), '=').front(), ".", "-");
      wanted.pop_back();
      if (!is_stood_in_for(name)) asked_of_index.push_back(name);
      if (!is_stood_in_for(name) && !index.contains(name))
        return {1, "No solution found: there is no " + name};
      result_[name] = is_stood_in_for(name)
                          ? stand_ins_.at(name)
                          : installed(value_of("--target"), index[name].first, index[name].second);
      wanted.insert(wanted.end(), result_[name].needs.begin(), result_[name].needs.end());
    }
    return {};
  }

  std::vector<python::Distribution> installed_in(const Path& /*folder*/) override {
    std::vector<python::Distribution> all;
    all.reserve(result_.size());
    for (const auto& entry : result_) all.push_back(entry.second);
    return all;
  }

  StringMap write_stand_ins(const std::vector<python::Distribution>& packages, const Path& folder) override {
    StringMap wheels;
    for (const python::Distribution& each : packages) {
      wheels[each.name] = folder / each.name;
      stand_ins_[each.name] = {
          .name = each.name, .version = each.version, .needs = each.needs, .url = wheels[each.name]};
    }
    return wheels;
  }

  std::map<std::string, std::pair<python::Distribution, FileTexts>> index;
  bool index_is_pypi = true;
  std::deque<std::string> complaints;  // with which the next runs fail

  std::vector<Run> runs;
  Strings asked_of_index;

 private:
  [[nodiscard]] bool is_stood_in_for(const std::string& name) const {
    const auto holds = [&](const std::string& line) { return line.starts_with(name + " @ "); };
    return std::ranges::any_of(runs.back().constraints, holds) ||
           std::ranges::any_of(runs.back().overrides, holds);
  }

  std::map<std::string, python::Distribution> stand_ins_;
  std::map<std::string, python::Distribution> result_;
};

}  // namespace sok::scripted
