#include "plan/user_defaults.h"

#include "base/error.h"

namespace sok::plan {
namespace {

// The part of `whole` below `path`, which still knows its lines.
Document part_of(const Document& whole, const Json& part, const std::string& path) {
  Document document{part, whole.source};
  for (const auto& [key, line] : whole.lines) {
    if (key.starts_with(path + "/")) document.lines[key.substr(path.size())] = line;
  }
  return document;
}

}  // namespace

UserDefaults read_user_defaults(const std::function<std::string()>& context_name) {
  const Path folder = user_folder("XDG_CONFIG_HOME", ".config");
  UserDefaults defaults{folder / "defaults.yaml"};
  if (folder.empty() || !file_exists(defaults.file)) return defaults;
  Document document = read_yaml(defaults.file, "the file of defaults");
  const Json contexts = member(document.root, "contexts");
  if (!contexts.is_null() && !contexts.is_object())
    fail_usage("{}: contexts must be a mapping from each context's name to its options",
               document.where("/contexts"));
  if (document.root.is_object()) document.root.erase("contexts");
  defaults.options = ServerOptions::from_file(document);
  // All are read, so that a mistake does not wait for the day that its context is used.
  for (const auto& context : contexts.items()) {
    const auto own =
        ServerOptions::from_file(part_of(document, context.value(), "/contexts/" + context.key()));
    if (context.key() == context_name()) defaults.options = own.over(defaults.options);
  }
  if (!defaults.options.text("app_name").empty())
    fail_usage("{}: app_name names one server, so it can be no default", document.source);
  return defaults;
}

}  // namespace sok::plan
