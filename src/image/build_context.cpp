#include "image/build_context.h"

#include "base/error.h"
#include "environment/layer.h"

namespace sok::image {
namespace {

namespace fs = std::filesystem;

// Files and folders that are removed again unless they are kept.
class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    for (const Path& tree : trees_) fs::remove_all(tree, ignored);
    for (; !made_.empty(); made_.pop_back()) fs::remove(made_.back(), ignored);
  }

  void write(const Path& path, std::string_view content) {
    make_folders(path.parent_path());
    publish_new_file(path, content);
    made_.push_back(path);
    fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  }

  // `folder` did not exist before.
  void unpack(const python::Part& part, const Path& folder, const Context& context) {
    make_folders(folder.parent_path());
    trees_.push_back(folder);
    python::unpack(python::layer_file(part.layer), part.layer, folder, context);
  }

  void keep() {
    made_.clear();
    trees_.clear();
  }

 private:
  void make_folders(const Path& path) {
    std::error_code error;
    if (path.empty() || fs::is_directory(path, error)) return;
    make_folders(path.parent_path());
    if (fs::create_directory(path, error)) made_.push_back(path);
    if (error) fail_usage("cannot make the folder {}: {}", path.string(), error.message());
  }

  std::vector<Path> made_;
  std::vector<Path> trees_;
};

}  // namespace

Strings write_build_context(const Recipe& recipe, const Path& folder, const Context& context) {
  const StringMap files = recipe_files(recipe);
  const Packages& packages = recipe.packages;
  Strings names;
  for (const auto& file : files) names.push_back(file.first);
  if (!packages.bundled.empty()) names.emplace_back(kBundledFolder);
  if (!packages.interpreter.layer.empty()) names.emplace_back(kInterpreterFolder);
  for (const auto& name : names) {
    if (file_exists(folder / name))
      fail_usage("{} already exists, and is never replaced; choose a new folder", (folder / name).string());
  }

  Draft draft;
  for (const python::Part& part : packages.bundled) draft.unpack(part, folder / kBundledFolder, context);
  if (!packages.interpreter.layer.empty())
    draft.unpack(packages.interpreter, folder / kInterpreterFolder, context);
  for (const auto& [name, content] : files) draft.write(folder / name, content);
  draft.keep();
  return names;
}

}  // namespace sok::image
