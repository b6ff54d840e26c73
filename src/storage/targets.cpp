#include "storage/targets.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <regex>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"
#include "platform/platform.h"

namespace sok::storage {
namespace {

namespace fs = std::filesystem;

bool is_sparks_file(const std::string& name) {
  // Finder leaves a .DS_Store wherever someone has looked.
  static const std::regex kNames(
      R"(part-\d{5,}-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}.*|part-\d{5}(\.(gz|bz2|deflate))?)"
      R"(|_SUCCESS|_metadata|_common_metadata|\..*\.crc|\.DS_Store)");
  return std::regex_match(name, kNames);
}

bool holds_folders(const Path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder),
                             [](const auto& entry) { return entry.is_directory(); });
}

}  // namespace

void check_only_sparks_files(const Path& target, Content content) {
  const auto refuse = [&](const Path& stranger) {
    fail(ErrorCode::operation,
         "{} is not overwritten, because Spark would not have written {}; move that away, or choose another "
         "path",
         target.string(), stranger.string());
  };
  if (!file_exists(target)) return;
  if (!fs::is_directory(target)) refuse(target);
  const bool is_model = content == Content::model && fs::is_directory(target / "metadata");
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(target)) {
    const std::string name = entry.path().filename();
    const bool fits = entry.is_directory() ? is_model || contains(name, "=") : is_sparks_file(name);
    if (!fits || entry.is_symlink()) refuse(entry.path());
  }
}

Landing::Landing(Path target)
    : target_(std::move(target)), folder_(target_.parent_path() / (".spark-on-k8s-" + random_hex(12))) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error)
    fail(ErrorCode::operation, "cannot write in {}: {}", target_.parent_path().string(), error.message());
}

Landing::~Landing() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

void Landing::plan_moves(const Path& from, const Path& to, Placement placement) {
  const bool is_partition = from != path() && fs::is_directory(from) && !holds_folders(from);
  const bool merge =
      placement == Placement::add || (placement == Placement::replace_partitions && !is_partition);
  if (merge && fs::is_directory(from) && fs::is_directory(to)) {
    for (const auto& child : fs::directory_iterator(from))
      plan_moves(child.path(), to / child.path().filename(), placement);
    return;
  }
  if (file_exists(to)) {
    if (placement == Placement::as_new || (merge && to.filename() != "_SUCCESS"))
      fail(ErrorCode::operation, "{} already exists", to.string());
    moves_.emplace_back(to, folder_ / fmt::format("old-{}", moves_.size()));
  }
  moves_.emplace_back(from, to);
}

void Landing::place(Placement placement) {
  plan_moves(path(), target_, placement);
  // The new bytes must be on disk before the old ones go.
  if (moves_.size() > 1)
    platform::flush_file_system(Descriptor(open(folder_.c_str(), O_RDONLY | O_CLOEXEC)).get());
  for (std::size_t done = 0; done < moves_.size(); ++done) {
    if (rename(moves_[done].first.c_str(), moves_[done].second.c_str()) == 0) continue;
    std::string why = errno_text();
    bool undone = true;
    while (done-- > 0)
      undone = rename(moves_[done].second.c_str(), moves_[done].first.c_str()) == 0 && undone;
    if (!undone) why += "; what it held is now in " + std::exchange(folder_, "").string();
    fail(ErrorCode::operation, "cannot write {}: {}", target_.string(), why);
  }
}

}  // namespace sok::storage
