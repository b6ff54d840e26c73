#include "environment/cache.h"

#include "base/encoding.h"
#include "base/error.h"

namespace sok::python {
namespace {

namespace fs = std::filesystem;

Path open_cache() {
  const Path home = user_folder("XDG_CACHE_HOME", ".cache");
  if (home.empty())
    fail_usage("Python packages are cached under $XDG_CACHE_HOME or $HOME, and neither is set");
  Path folder = home / "python";
  make_private_folders(folder);
  std::error_code in_use;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const auto age = fs::file_time_type::clock::now() - entry.last_write_time(in_use);
    if (!in_use && age > (entry.is_directory(in_use) ? 24h : 720h)) fs::remove_all(entry, in_use);
  }
  return folder;
}

}  // namespace

Path cached(const std::string& name) {
  static const Path kFolder = open_cache();
  // Seldom, since a file that changes while another process sends it counts as damaged.
  std::error_code absent;
  const auto now = fs::file_time_type::clock::now();
  if (const auto written = fs::last_write_time(kFolder / name, absent); !absent && now - written > 24h)
    fs::last_write_time(kFolder / name, now, absent);
  return kFolder / name;
}

WorkFolder::WorkFolder() : path_(cached("work-" + random_hex(16))) { make_private_folders(path_); }

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace sok::python
