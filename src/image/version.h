#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sok::image {

// A Python package's version (PEP 440), with its many spellings reduced to one.
struct Version {
  std::int64_t epoch = 0;
  std::vector<std::int64_t> release;  // without trailing zeros
  std::string stage;                  // such as "rc1" or ".post0"
  std::string local;                  // what follows "+"
};

std::optional<Version> parse_version(const std::string& text);

// Whether `NAME==pinned` accepts `found`: 1.0 accepts 1.0.0 and 1.0+cpu.
bool pin_accepts(const std::string& pinned, const std::string& found);

// Compares release numbers alone. Text that is no version is never older.
bool is_older(const std::string& version, const std::string& other);

}  // namespace sok::image
