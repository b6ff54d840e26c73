#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <map>

#include "base/encoding.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace sok {

using FileTexts = std::map<std::string, std::string>;

// A folder that goes with this object.
class TestFolder {
 public:
  explicit TestFolder(const FileTexts& files = {}) {
    std::filesystem::create_directories(path);
    write(files);
  }
  TestFolder(const TestFolder&) = delete;
  TestFolder& operator=(const TestFolder&) = delete;
  ~TestFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  static void write_in(const Path& folder, const FileTexts& files) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((folder / name).parent_path());
      std::ofstream(folder / name, std::ios::binary) << text;
    }
  }
  void write(const FileTexts& files) const { write_in(path, files); }

  static std::string bytes_of(const Path& file) {
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    return bytes.str();
  }

  // A link reads as "-> TARGET".
  [[nodiscard]] FileTexts read(const std::string& below = ".") const {
    FileTexts files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path / below)) {
      const std::string name = entry.path().lexically_relative(path / below);
      if (entry.is_symlink()) {
        files[name] = "-> " + std::filesystem::read_symlink(entry).string();
      } else if (!entry.is_directory()) {
        files[name] = bytes_of(entry);
      }
    }
    return files;
  }

  const Path path = std::filesystem::temp_directory_path() / ("spark-on-k8s-test-" + random_hex(12));
};

// The same each time, and with no part like another.
inline std::string noise(std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) bytes += sha256_hex(std::to_string(bytes.size()));
  return bytes.substr(0, size);
}

// The Error's words; empty if there is none.
template <typename Work>
std::string error_from(const Work& work) {
  try {
    work();
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

// The cache of layers is opened once in a process, so all tests share one, and never the user's.
inline void use_test_cache() {
  static const TestFolder kCache;
  setenv("XDG_CACHE_HOME", kCache.path.c_str(), 1);
}

}  // namespace sok
