#include "output/reference.h"

#include <fmt/format.h>

#include "diagnosis/finding.h"
#include "plan/settings.h"
#include "plan/values.h"

namespace sok::output {
namespace {

using plan::Setting;
using plan::Shape;

// They come first in ConnectServerConfig, in this order, as in the Python tool.
const Strings kPositionalFields = {"image", "server_jar", "namespace", "service_account"};

class MarkdownWords : public Vocabulary {
 public:
  [[nodiscard]] std::string option(const OptionName& option) const override {
    return "`" + Vocabulary::option(option) + "`";
  }
};

std::string element_type(const Setting& setting) {
  using namespace plan::values;
  const std::vector<std::pair<Json (*)(const Json&), const char*>> by_reader = {
      {seconds, "Time"}, {heap, "Size"},       {memory, "Size"},           {scratch, "Size"},
      {cpu, "Cpu"},      {whole_cpu, "int"},   {ratio, "float"},           {task_gpus, "float"},
      {boolean, "bool"}, {any_text, "Scalar"}, {toleration, "Toleration"}, {pod_patch, "PodPatch"}};
  for (const auto& [reader, type] : by_reader) {
    if (setting.read == reader) return type;
  }
  plan::ServerConfig config;
  const plan::Slot slot = setting.slot(config);
  return std::holds_alternative<std::int64_t*>(slot) ||
                 std::holds_alternative<std::optional<std::int64_t>*>(slot)
             ? "int"
             : "str";
}

// A dataclass field's type and default.
std::pair<std::string, std::string> python_field(const Setting& setting) {
  const std::string type = element_type(setting);
  const Json usual = setting.get(plan::ServerConfig());
  if (setting.shape == Shape::list) return {fmt::format("Sequence[{}]", type), " = ()"};
  if (setting.shape == Shape::mapping)
    return {fmt::format("Mapping[str, {}]", type), " = field(default_factory=dict)"};
  if (setting.shape == Shape::toggle) return {type, " = False"};
  if (setting.key == "image") return {type, ""};
  return usual.is_null() ? std::pair{type + " | None", std::string(" = None")}
                         : std::pair{type, " = " + dump(usual)};
}

}  // namespace

std::string options_tables() {
  std::string text;
  std::string group;
  for (const Setting& setting : plan::settings()) {
    if (std::exchange(group, setting.group) != setting.group)
      text += fmt::format("\n## {}\n\n| Flag | Key | Meaning |\n|---|---|---|\n", group);
    text += fmt::format("| `{}`{} | `{}` | {} |\n", trim(setting.flag + " " + setting.placeholder),
                        setting.repeatable() ? " +" : "", setting.dotted_key(), setting.help_with_default());
  }
  return text;
}

std::string findings_table() {
  std::string text = "\n| Code | Cause | Next step |\n|---|---|---|\n";
  for (const std::string& code : diagnosis::finding_codes()) {
    const diagnosis::Finding finding(code, {"ROLE", ""}, "");
    text += fmt::format("| `{}` | {} | {} |\n", code, finding.summary, finding.next_step.in(MarkdownWords()));
  }
  return text;
}

std::string python_options_module() {
  StringMap positional;
  std::string fields;
  std::string keywords;
  for (const Setting& setting : plan::settings()) {
    const auto [type, usual] = python_field(setting);
    if (const auto path = cut(setting.key, '/')) {
      const char* group = path->first == "executor_instances" ? "ExecutorInstances" : "PodResources";
      if (!contains(keywords, path->first)) {
        fields += fmt::format("    {0}: {1} = field(default_factory={1})\n", path->first, group);
        keywords += fmt::format("    {}: {}\n", path->first, group);
      }
    } else {
      const bool is_positional = std::ranges::find(kPositionalFields, setting.key) != kPositionalFields.end();
      (is_positional ? positional[setting.key] : fields) +=
          fmt::format("    {}: {}{}\n", setting.key, type, usual);
    }
    keywords += fmt::format("    {}: {}\n", setting.keyword(), type);
  }
  std::string first;
  for (const auto& key : kPositionalFields) first += positional.at(key);
  return fmt::format(
      R"("""The server options and their types. `./dev generate` writes this file from the table of settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TypedDict

from spark_on_k8s._values import (
    Cpu,
    ExecutorInstances,
    PodPatch,
    PodResources,
    Scalar,
    Size,
    Time,
    Toleration,
)


@dataclass(frozen=True, repr=False)
class ConfigFields:
{}    _: KW_ONLY
{}

class ServerOptions(TypedDict, total=False):
    """The server keywords of `session()`: the fields above, and short forms of the nested ones."""

{})",
      first, fields, keywords);
}

}  // namespace sok::output
