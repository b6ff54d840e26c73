#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/context.h"
#include "base/descriptor.h"

namespace sok {

using Path = std::filesystem::path;

inline constexpr std::size_t kMiB = 1 << 20;

// Reads a UTF-8 file ("-" is standard input) and drops a byte-order mark. Errors are usage errors
// that call it `what`.
std::string read_text(const Path& path, std::string_view what, std::size_t limit = kMiB);
// Its SHA-256 and its size.
std::pair<std::string, std::int64_t> digest_of_file(const Path& path);
bool file_exists(const Path& path);

// Both write a private (0600) file that is whole or absent, whenever the process dies.
void publish_new_file(const Path& path, std::string_view content);
void replace_file(const Path& path, std::string_view content);

// A replacement for a file, written to disk now so that putting it in place later needs no space.
class Draft {
 public:
  Draft(Path path, std::string_view content);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  void replace_file() const;
  void publish_new_file() const;

 private:
  friend void check_publishable(const Path& path);

  Path path_;
  Path draft_;
};

// Rehearses publish_new_file beside `path`, so that the failure comes before there is anything to lose.
void check_publishable(const Path& path);

void make_private_folders(const Path& path);

// This program's folder under an XDG variable such as XDG_STATE_HOME, else under `in_home`. Empty if there is
// no home either.
Path user_folder(const char* variable, const char* in_home);

// An exclusive lock between processes, which ends with its holder.
[[nodiscard]] Descriptor lock_file(const Path& path, const Context& context, std::string_view doing);

}  // namespace sok
