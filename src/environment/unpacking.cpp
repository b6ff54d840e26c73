#include "environment/unpacking.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"

namespace sok::python {
namespace {

namespace fs = std::filesystem;

Strings steps_of(const std::string& path) {
  Strings steps = split(path, '/');
  std::erase_if(steps, [](const std::string& step) { return step.empty() || step == "."; });
  return steps;
}

class FolderWriter : public MemberSink {
 public:
  FolderWriter(Path folder, Context context) : root_(std::move(folder)), context_(std::move(context)) {
    fs::create_directories(root_);
    fs::permissions(root_, kOpen);
  }

  void begin(const Member& member) override {
    context_.check("unpacking Python's packages");
    file_ = {};
    if (contains(member.name + member.target, {"\0", 1})) refuse(member, "has a null byte");
    const Strings steps = steps_of(member.name);
    if (std::ranges::count(steps, "..") > 0) refuse(member, "would lie outside its folder");
    path_ = root_;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      path_ /= steps[i];
      if (i + 1 < steps.size() || member.kind == Member::folder) enter_folder(member);
    }
    if (member.kind == Member::folder) return;
    const fs::file_status there = fs::symlink_status(path_);
    if (steps.empty() || (fs::exists(there) && (member.kind == Member::link || !fs::is_regular_file(there))))
      refuse(member, "would replace what is there");
    if (member.kind == Member::link) {
      if (!link_stays_inside(member.name, member.target)) refuse(member, "could lead outside its folder");
      return fs::create_symlink(member.target, path_);
    }
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (!file_ || fchmod(file_.get(), member.kind == Member::program ? 0755 : 0644) != 0) fail_to_write();
  }

  void add(std::string_view bytes) override {
    if (!write_all(file_.get(), bytes)) fail_to_write();
  }

  void finish() override { file_ = {}; }

 private:
  static constexpr auto kOpen = static_cast<fs::perms>(0755);

  void enter_folder(const Member& member) const {
    const fs::file_status there = fs::symlink_status(path_);
    if (fs::is_directory(there)) return;
    if (fs::exists(there)) refuse(member, "needs a folder where a link or a file is");
    fs::create_directory(path_);
    fs::permissions(path_, kOpen);
  }

  [[noreturn]] static void refuse(const Member& member, const char* why) {
    fail(ErrorCode::operation, "a package's archive is refused: \"{}\" {}",
         printable(shorten(member.name, 200)), why);
  }

  [[noreturn]] void fail_to_write() const {
    fail(ErrorCode::operation, "cannot write {}: {}", path_.string(), errno_text());
  }

  Path root_;
  Context context_;
  Path path_;
  Descriptor file_;
};

}  // namespace

bool link_stays_inside(const std::string& name, const std::string& target) {
  if (target.empty() || target.starts_with('/')) return false;
  const Strings steps = steps_of(target);
  const auto descent = std::ranges::find_if(steps, [](const std::string& step) { return step != ".."; });
  return descent - steps.begin() < std::ssize(steps_of(name)) &&
         std::find(descent, steps.end(), "..") == steps.end();
}

std::unique_ptr<MemberSink> folder_writer(const Path& folder, const Context& context) {
  return std::make_unique<FolderWriter>(folder, context);
}

}  // namespace sok::python
