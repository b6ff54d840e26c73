#pragma once

#include <string>

namespace sok::python {

// The Linux that packages are for.
struct Target {
  std::string python;   // such as 3.12
  std::string machine;  // x86_64 or aarch64
  int glibc = 28;       // its minor version; 0 for musl

  [[nodiscard]] std::string uv_platform() const;
  // Whether it can load a wheel with this platform tag.
  [[nodiscard]] bool runs(const std::string& platform) const;
};

}  // namespace sok::python
