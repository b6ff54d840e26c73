#include "image/version.h"

#include <regex>
#include <tuple>

#include "base/text.h"

namespace sok::image {
namespace {

constexpr std::size_t kLongestVersion = 128;

std::int64_t version_number(const std::string& digits) { return parse_integer(digits).value_or(0); }

std::string pre_release_name(const std::string& spelling) {
  return spelling[0] == 'a' || spelling[0] == 'b' ? spelling.substr(0, 1) : "rc";
}

}  // namespace

std::optional<Version> parse_version(const std::string& text) {
  static const std::regex kGrammar(R"(v?(?:(\d+)!)?(\d+(?:\.\d+)*))"
                                   R"((?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?)"
                                   R"((-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?)"
                                   R"(([-_.]?dev[-_.]?(\d*))?)"
                                   R"((?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?)");
  const std::string lower = lowercase(text);
  std::smatch part;
  if (text.size() > kLongestVersion || !std::regex_match(lower, part, kGrammar)) return std::nullopt;

  Version version;
  version.epoch = version_number(part[1]);
  for (const auto& digits : split(part.str(2), '.')) version.release.push_back(version_number(digits));
  while (!version.release.empty() && version.release.back() == 0) version.release.pop_back();
  if (part[3].matched) version.stage += pre_release_name(part[3]) + std::to_string(version_number(part[4]));
  if (part[5].matched) version.stage += ".post" + std::to_string(version_number(part.str(6) + part.str(7)));
  if (part[8].matched) version.stage += ".dev" + std::to_string(version_number(part[9]));
  version.local = replace_all(replace_all(part.str(10), "-", "."), "_", ".");
  return version;
}

bool pin_accepts(const std::string& pinned, const std::string& found) {
  const auto pin = parse_version(pinned);
  const auto have = parse_version(found);
  return pin && have && pin->epoch == have->epoch && pin->release == have->release &&
         pin->stage == have->stage && (pin->local.empty() || pin->local == have->local);
}

bool is_older(const std::string& version, const std::string& other) {
  const auto first = parse_version(version);
  const auto second = parse_version(other);
  return first && second && std::tie(first->epoch, first->release) < std::tie(second->epoch, second->release);
}

}  // namespace sok::image
