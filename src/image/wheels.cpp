#include "image/wheels.h"

#include <set>

#include "base/error.h"
#include "image/version.h"

namespace sok::image {
namespace {

struct Wheel {
  Path path;
  std::string version;
  bool for_linux;
};

// A wheel's name is NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.
std::multimap<std::string, Wheel> wheels_by_key(const Path& folder) {
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error) fail_usage("--wheels {}: {}", folder.string(), error.message());
  std::multimap<std::string, Wheel> wheels;
  for (const auto& entry : entries) {
    const Strings parts = split(entry.path().stem().string(), '-');
    if (entry.path().extension() != ".whl" || parts.size() < 5) continue;
    wheels.emplace(package_key(parts[0]),
                   Wheel{entry.path(), parts[1], parts.back() == "any" || contains(parts.back(), "linux")});
  }
  return wheels;
}

}  // namespace

Wheels choose_wheels(const Requirements& requirements, const Path& folder) {
  const auto wheels = wheels_by_key(folder);
  std::set<Path> chosen;
  Strings absent;
  Strings marked;
  for (const Pin& pin : requirements.pins) {
    bool found = false;
    std::string near_miss;
    for (auto [entry, end] = wheels.equal_range(pin.key()); entry != end; ++entry) {
      const Wheel& wheel = entry->second;
      if (wheel.for_linux && pin_accepts(pin.version, wheel.version)) {
        chosen.insert(wheel.path);
        found = true;
      } else {
        near_miss = fmt::format(" (it has {})", wheel.path.filename().string());
      }
    }
    if (!found) (pin.marker.empty() ? absent : marked).push_back(pin.text() + near_miss);
  }
  if (!absent.empty()) {
    fail_usage(
        "--wheels {}: no Linux wheel for {}; `pip download --only-binary=:all: --platform ...` fetches them",
        folder.string(), shorten(join(absent, ", "), 600));
  }
  return {{chosen.begin(), chosen.end()}, marked};
}

}  // namespace sok::image
