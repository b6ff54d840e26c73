#include "image/build_context.h"

#include "base/error.h"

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
    for (; !made_.empty(); made_.pop_back()) fs::remove(made_.back(), ignored);
  }

  void write(const Path& path, std::string_view content) {
    make_folders(path.parent_path());
    publish_new_file(path, content);
    made_.push_back(path);
    fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  }

  void copy(const Path& from, const Path& path) {
    make_folders(path.parent_path());
    std::error_code error;
    fs::copy_file(from, path, error);
    if (error != std::errc::file_exists) made_.push_back(path);
    if (error)
      fail(ErrorCode::operation, "cannot copy {} to {}: {}", from.string(), path.string(), error.message());
  }

  void keep() { made_.clear(); }

 private:
  void make_folders(const Path& path) {
    std::error_code error;
    if (path.empty() || fs::is_directory(path, error)) return;
    make_folders(path.parent_path());
    if (fs::create_directory(path, error)) made_.push_back(path);
    if (error) fail_usage("cannot make the folder {}: {}", path.string(), error.message());
  }

  std::vector<Path> made_;
};

}  // namespace

Strings write_build_context(const Recipe& recipe, const Path& folder, const Context& context) {
  const StringMap files = recipe_files(recipe);
  std::map<std::string, Path> copies;
  const Wheels wheels = recipe.wheels.value_or(Wheels());
  for (const Path& wheel : wheels.files) {
    const Path name = kWheelsFolder / wheel.filename();
    std::error_code absent;
    if (!fs::equivalent(wheel, folder / name, absent)) copies[name] = wheel;
  }
  Strings names;
  for (const auto& file : files) names.push_back(file.first);
  for (const auto& copy : copies) names.push_back(copy.first);
  for (const auto& name : names) {
    if (file_exists(folder / name))
      fail_usage("{} already exists, and is never replaced; choose a new folder", (folder / name).string());
  }

  Draft draft;
  for (const auto& [name, wheel] : copies) {
    draft.copy(wheel, folder / name);
    context.check("copying wheels");
  }
  for (const auto& [name, content] : files) draft.write(folder / name, content);
  draft.keep();
  return names;
}

}  // namespace sok::image
