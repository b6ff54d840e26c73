#include "environment/manifest.h"

#include <fmt/format.h>

#include <set>

#include "base/error.h"
#include "base/text.h"

namespace sok::python {

Manifest Manifest::parse(const std::string& text) {
  Manifest manifest;
  for (const std::string& line : split(trim(text), '\n')) {
    const Strings fields = split(line, ' ');
    if (fields.size() != 5 || !is_word(line, " -_.+!") || !is_word(fields[2], "-"))
      fail(ErrorCode::operation, "the server's list of packages is damaged, at \"{}\"", shorten(line, 100));
    Environment& environment = manifest.by_machine[fields[0]];
    // Named first, since GCC 12 loses the layer when a braced list is assigned to a conditional.
    const Part part{fields[4], fields[3], fields[2] == "-" ? "" : fields[2]};
    if (fields[1] == "interpreter") {
      environment.interpreter = part;
    } else {
      environment.packages.push_back(part);
    }
  }
  return manifest;
}

std::string Manifest::text() const {
  std::string text;
  const auto add = [&](const std::string& machine, const char* kind, const Part& part) {
    text += fmt::format("{} {} {} {} {}\n", machine, kind, part.layer.empty() ? "-" : part.layer,
                        part.version, part.name);
  };
  for (const auto& [machine, environment] : by_machine) {
    add(machine, "interpreter", environment.interpreter);
    for (const Part& package : environment.packages) add(machine, "package", package);
  }
  return text;
}

Strings Manifest::layers() const {
  std::set<std::string> keys;
  for (const auto& entry : by_machine) {
    keys.insert(entry.second.interpreter.layer);
    for (const Part& package : entry.second.packages) keys.insert(package.layer);
  }
  keys.erase("");
  return {keys.begin(), keys.end()};
}

void Manifest::change_layers(const std::function<std::string(const std::string&)>& change) {
  std::map<std::string, std::string> changed = {{"", ""}};
  for (const std::string& key : layers()) changed[key] = change(key);
  for (auto& entry : by_machine) {
    entry.second.interpreter.layer = changed.at(entry.second.interpreter.layer);
    for (Part& package : entry.second.packages) package.layer = changed.at(package.layer);
  }
}

}  // namespace sok::python
