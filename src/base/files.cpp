#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"
#include "platform/platform.h"

namespace sok {
namespace {

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : Path("."); }

[[noreturn]] void fail_to_write(const Path& path) {
  if (errno == EEXIST) fail(ErrorCode::operation, "{} already exists, and is never replaced", path.string());
  fail(ErrorCode::operation, "cannot write {}: {}", path.string(), errno_text());
}

Path unique_name_beside(const Path& path) { return folder_of(path) / (".spark-on-k8s-" + random_hex(12)); }

bool write_durably(const Path& path, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return file && write_all(file.get(), content) && platform::flush_to_device(file.get());
}

// NFS has hard links but no exclusive rename; FAT and SMB are the other way round.
bool rename_without_replacing(const Path& from, const Path& to) {
  if (platform::rename_exclusively(from.c_str(), to.c_str())) return true;
  if (errno == EEXIST) return false;
  return link(from.c_str(), to.c_str()) == 0;
}

void sync_folder(const Path& path) {
  const Descriptor folder(open(folder_of(path).c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) platform::flush_to_device(folder.get());
}

}  // namespace

std::string read_text(const Path& path, std::string_view what, std::size_t limit) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_usage("cannot read {} {}: {}", what, path.string(), errno_text());
  std::string text;
  std::array<char, 16384> buffer{};
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) throw Interrupted();
    if (count < 0) fail_usage("cannot read {} {}: {}", what, path.string(), errno_text());
    text.append(buffer.data(), count);
    if (text.size() > limit)
      fail_usage("{} {} is over the limit of {} MiB", what, path.string(), limit / kMiB);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos || !is_utf8(text)) {
    fail_usage("{} {} is not UTF-8 text; save it as UTF-8 (Windows PowerShell writes UTF-16 unless told)",
               what, path.string());
  }
  return text;
}

std::pair<std::string, std::int64_t> digest_of_file(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Sha256 digest;
  std::int64_t size = 0;
  std::array<char, 65536> buffer{};
  while (const ssize_t count = file ? read(file.get(), buffer.data(), buffer.size()) : -1) {
    if (count < 0) fail(ErrorCode::operation, "cannot read {}: {}", path.string(), errno_text());
    digest.add({buffer.data(), static_cast<std::size_t>(count)});
    size += count;
  }
  return {digest.hex(), size};
}

bool file_exists(const Path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

Draft::Draft(Path path, std::string_view content)
    : path_(std::move(path)), draft_(unique_name_beside(path_)) {
  if (write_durably(draft_, content)) return;
  const int cause = errno;
  unlink(draft_.c_str());
  errno = cause;
  fail_to_write(path_);
}

Draft::~Draft() { unlink(draft_.c_str()); }

void Draft::replace_file() const {
  if (rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write(path_);
  sync_folder(path_);
}

void Draft::publish_new_file() const {
  if (!rename_without_replacing(draft_, path_)) fail_to_write(path_);
  sync_folder(path_);
}

void publish_new_file(const Path& path, std::string_view content) { Draft(path, content).publish_new_file(); }

void replace_file(const Path& path, std::string_view content) { Draft(path, content).replace_file(); }

void check_publishable(const Path& path) {
  if (file_exists(path)) errno = EEXIST;
  if (errno != ENOENT || !path.has_filename()) fail_to_write(path);
  const Draft draft(path, std::string(1024, ' '));
  const Path target = unique_name_beside(path);
  if (!rename_without_replacing(draft.draft_, target) || unlink(target.c_str()) != 0) {
    fail(ErrorCode::operation,
         "cannot write {} safely: its file system offers neither hard links nor an exclusive rename ({}); "
         "choose another folder",
         path.string(), errno_text());
  }
}

Path user_folder(const char* variable, const char* in_home) {
  if (const Path given = environment(variable); given.is_absolute()) return given / "spark-on-k8s";
  return environment("HOME").empty() ? Path() : Path(environment("HOME")) / in_home / "spark-on-k8s";
}

void make_private_folders(const Path& path) {
  if (path.empty() || file_exists(path)) return;
  make_private_folders(path.parent_path());
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) fail_to_write(path);
}

Descriptor lock_file(const Path& path, const Context& context, std::string_view doing) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) fail_to_write(path);
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail(ErrorCode::operation, "cannot lock {}: {}", path.string(), errno_text());
    context.sleep(25ms, doing);
  }
  return file;
}

}  // namespace sok
