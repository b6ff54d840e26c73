#include "environment/target.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace sok::python {

std::string Target::uv_platform() const {
  if (glibc == 0) return machine + "-unknown-linux-musl";
  // uv knows 2.17, 2.28, and 2.31 to 2.40.
  return fmt::format("{}-manylinux_2_{}", machine,
                     glibc >= 31 ? std::min(glibc, 40) : (glibc >= 28 ? 28 : 17));
}

bool Target::runs(const std::string& platform) const {
  if (platform == "any" || platform == "linux_" + machine) return true;
  if (!platform.ends_with("_" + machine) || !platform.starts_with(glibc == 0 ? "musllinux" : "manylinux"))
    return false;
  // The older tags, such as manylinux2014, need 2.17 at most.
  return !platform.starts_with("manylinux_2_") ||
         parse_integer(split(platform, '_').at(2)).value_or(0) <= glibc;
}

}  // namespace sok::python
