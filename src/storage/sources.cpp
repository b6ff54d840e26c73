#include "storage/sources.h"

#include <glob.h>

#include <map>
#include <set>

#include "base/encoding.h"

namespace sok::storage {
namespace {

constexpr std::size_t kMaxEntries = 1'000'000;

class Gathering {
 public:
  Gathering(Hidden hidden, std::int64_t limit) : hidden_(hidden), limit_(limit) {}

  void add(const Path& path, const Path& root) {
    const auto entry = LocalEntry::at(path);
    if (!entry || !seen_.insert(path).second) return;
    if (!is_utf8(path.string())) fail(ErrorCode::operation, "the name of {} is not UTF-8", path.string());
    if (seen_.size() > kMaxEntries)
      fail(ErrorCode::operation, "{} has more than the limit of {} files", root.string(), kMaxEntries);
    check_transfer_size(root.string(), bytes_ += entry->size, limit_);
    entries.push_back(*entry);
    if (!entry->is_folder) return;
    std::error_code error;
    const Path real = std::filesystem::canonical(path, error);
    if (!above_.insert(real).second)
      fail(ErrorCode::operation, "{} is a link to a folder that holds it", path.string());
    std::set<Path> children;
    for (const auto& child : std::filesystem::directory_iterator(path, error)) children.insert(child.path());
    if (error) fail(ErrorCode::operation, "cannot read {}: {}", path.string(), error.message());
    for (const Path& child : children) {
      if (hidden_ == Hidden::include || !child.filename().string().starts_with('.')) add(child, root);
    }
    above_.erase(real);
  }

  std::vector<LocalEntry> entries;

 private:
  Hidden hidden_;
  std::int64_t limit_;
  std::int64_t bytes_ = 0;
  std::set<Path> seen_;
  std::set<Path> above_;
};

}  // namespace

void send_missing_contents(const Transfer& transfer, const std::map<std::string, LocalEntry>& by_location,
                           const std::string& drafts) {
  const std::vector<std::pair<std::string, LocalEntry>> all(by_location.begin(), by_location.end());
  std::vector<Upload> uploads;
  Strings names;
  transfer.for_each(
      all.size(), [&](Connection& connection, std::size_t i) { connection.ask(Request::stat, all[i].first); },
      [&](Connection& connection, std::size_t i) {
        if (!connection.entries(all[i].first).empty()) return;
        uploads.push_back({all[i].second, fmt::format("{}/{}", drafts, i)});
        names.push_back(all[i].first);
      });
  if (names.empty()) return;
  uploads.push_back({{"", true}, names[0].substr(0, names[0].rfind('/'))});
  transfer.upload(uploads);
  transfer.for_each(
      names.size(),
      [&](Connection& connection, std::size_t i) {
        connection.ask(Request::rename, uploads[i].to).put_text(names[i]).put_number(0, 1);
      },
      [&](Connection& connection, std::size_t i) { connection.status(names[i]); });
}

void check_transfer_size(const std::string& what, std::int64_t bytes, std::int64_t limit) {
  if (bytes <= limit) return;
  fail(ErrorCode::operation,
       "{} is over the limit of {} MiB for one transfer. Data of that size belongs in an object store "
       "(s3a://BUCKET/PATH); to move it all the same, raise {max-transfer}",
       what, limit / static_cast<std::int64_t>(kMiB));
}

void check_download_size(const std::string& what, const std::vector<Entry>& entries, std::int64_t limit) {
  std::int64_t bytes = 0;
  for (const Entry& entry : entries)
    check_transfer_size(what, bytes += std::clamp<std::int64_t>(entry.size, 0, limit + 1), limit);
}

std::vector<Path> expand_glob(const Path& pattern) {
  glob_t found{};
  std::vector<Path> paths;
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::vector<LocalEntry> gather(const std::vector<Path>& roots, Hidden hidden, std::int64_t limit) {
  Gathering gathering(hidden, limit);
  for (const Path& root : roots) gathering.add(root, root);
  return std::move(gathering.entries);
}

std::string mirror(const Transfer& transfer, const std::vector<LocalEntry>& entries) {
  Strings contents;
  std::map<std::string, LocalEntry> by_location;
  Sha256 whole;
  for (const LocalEntry& entry : entries) {
    contents.push_back(entry.is_folder ? "" : "scratch:/contents/" + digest_of_file(entry.path).first);
    if (!entry.is_folder) by_location.emplace(contents.back(), entry);
    whole.add(fmt::format("{}{}{} {}\n", entry.path.string(), '\0', contents.back(), entry.modified_nanos));
  }
  std::string root = "scratch:/uploads/" + whole.hex().substr(0, 24);
  if (!transfer.list(root, Transfer::Depth::self).empty()) return root;

  const std::string drafts = "scratch:/drafts/" + random_hex(16);
  const Transfer::Temporary cleared(transfer, drafts);
  send_missing_contents(transfer, by_location, drafts);
  const auto place = [&](std::size_t i) { return drafts + "/tree" + entries[i].path.string(); };
  transfer.for_each(
      entries.size(),
      [&](Connection& connection, std::size_t i) {
        if (entries[i].is_folder) return static_cast<void>(connection.ask(Request::make_folders, place(i)));
        connection.ask(Request::link, contents[i])
            .put_text(place(i))
            .put_number(entries[i].modified_nanos / 1'000'000, 8);
      },
      [&](Connection& connection, std::size_t i) {
        if (connection.status(place(i)) == Status::not_found)
          fail(ErrorCode::operation, "the server's copy of {} has vanished; try again",
               entries[i].path.string());
      });
  transfer.rename(drafts + "/tree", root, false);
  return root;
}

}  // namespace sok::storage
