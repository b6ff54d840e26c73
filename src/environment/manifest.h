#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace sok::python {

// A package or an interpreter. Without a layer, it is the image's.
struct Part {
  std::string name;
  std::string version;
  std::string layer{};

  bool operator==(const Part&) const = default;
};

// An environment for one processor.
struct Environment {
  Part interpreter;
  std::vector<Part> packages{};
};

// As text, each line is MACHINE KIND LAYER VERSION NAME. The kind is interpreter or package, and - is no
// layer.
struct Manifest {
  std::map<std::string, Environment> by_machine;

  static Manifest parse(const std::string& text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::string> layers() const;
  // Gives each part that has a layer the key that `change` makes of its own.
  void change_layers(const std::function<std::string(const std::string&)>& change);
};

}  // namespace sok::python
