#pragma once

#include <string>
#include <variant>
#include <vector>

#include "plan/config.h"

namespace sok::plan {

enum class Shape { single, toggle, list, mapping, file };

// What a running server can take a new value of.
enum class Live { no, size, packages };

using Slot = std::variant<std::string*, std::int64_t*, std::optional<std::int64_t>*, bool*, Strings*,
                          StringMap*, Json*>;

// The one declaration of a server setting: its flag, its key in files and the SDK, its help and its check.
struct Setting {
  std::string group;
  std::string flag;
  std::string key;  // "a/b" lies in the mapping a
  std::string placeholder;
  std::string help;
  Slot (*slot)(ServerConfig&);
  Json (*read)(const Json&);  // of the value, or of each element
  Shape shape = Shape::single;
  void (*check_key)(const std::string&) = nullptr;
  Live live = Live::no;

  [[nodiscard]] OptionName option() const { return {flag.substr(2)}; }
  [[nodiscard]] bool repeatable() const { return shape == Shape::list || shape == Shape::mapping; }
  // Whether its value is a number of MiB.
  [[nodiscard]] bool is_size() const;
  [[nodiscard]] std::string help_with_default() const;
  // Its key, with a dot where it lies in a mapping.
  [[nodiscard]] std::string dotted_key() const;
  // In `spark_on_k8s.session()`, where a nested setting goes by its flag's name.
  [[nodiscard]] std::string keyword() const;
  [[nodiscard]] Json get(const ServerConfig& config) const;
  void set(ServerConfig& config, const Json& value) const;
};

const std::vector<Setting>& settings();
// Null if the option is no server setting.
const Setting* setting_of(const OptionName& option);

}  // namespace sok::plan
