#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.h"

namespace sok::cli {

class Invocation;

enum class Need { optional, required, repeatable };

// "--flag", or an upper-case name for a positional argument. A flag without a placeholder takes no value.
struct Option {
  std::string name;
  std::string placeholder;
  std::string help;
  Need need = Need::optional;
  std::string group = "Options";
  std::string short_name{};

  [[nodiscard]] bool positional() const { return !name.starts_with('-'); }
};
using Options = std::vector<Option>;
Options operator+(Options first, const Options& second);

// Parsing, help and completion all come from this declaration.
struct Command {
  std::string path;  // such as "connect server create"; its JSON `operation` is connect_server_create
  std::string summary;
  std::string description;
  Strings examples;
  Options options;
  int (*execute)(Invocation&);
  bool takes_program = false;  // what follows "--" is a program to run
  bool hidden = false;
};

const std::vector<Command>& commands();

// The values given for each option, under its name.
class Arguments {
 public:
  Arguments(const Command& command, Strings words);

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback = "") const;
  [[nodiscard]] Strings all(const std::string& name) const;
  [[nodiscard]] std::optional<std::int64_t> integer(const std::string& name, std::int64_t least,
                                                    std::int64_t most) const;
  // The first choice is the default.
  [[nodiscard]] std::string choice(const std::string& name, const Strings& choices) const;
  [[nodiscard]] const Strings& program() const { return program_; }

 private:
  std::map<std::string, Strings> values_;
  Strings program_;
};

}  // namespace sok::cli
