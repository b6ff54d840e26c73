#include "base/times.h"

#include <fmt/chrono.h>

#include <array>
#include <ctime>

#include "base/text.h"

namespace sok {
namespace {

constexpr std::array<std::pair<char, std::int64_t>, 4> kTimeUnits = {
    {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}}};

}  // namespace

std::int64_t unix_now() { return std::time(nullptr); }

std::optional<std::int64_t> parse_rfc3339(const std::string& text) {
  std::tm fields{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (rest == nullptr) return std::nullopt;
  while (*rest == '.' || (*rest >= '0' && *rest <= '9')) ++rest;
  std::tm zone{};
  if (strptime(rest, "%z", &zone) == nullptr) return std::nullopt;
  return timegm(&fields) - zone.tm_gmtoff;
}

std::string format_rfc3339(std::int64_t seconds) { return fmt::format("{:%FT%TZ}", fmt::gmtime(seconds)); }

std::optional<std::int64_t> parse_duration(std::string_view text) {
  if (!is_word(text, "")) return std::nullopt;
  if (const auto plain = parse_integer(text)) return plain;
  std::int64_t total = 0;
  for (const auto& [unit, seconds] : kTimeUnits) {
    const auto end = text.find(unit);
    if (end == std::string_view::npos) continue;
    const auto count = parse_integer(text.substr(0, end));
    if (!count || *count > 1'000'000'000) return std::nullopt;
    total += *count * seconds;
    text.remove_prefix(end + 1);
  }
  return text.empty() ? std::optional(total) : std::nullopt;
}

std::string format_duration(std::int64_t seconds) {
  std::size_t i = 0;
  while (i + 1 < kTimeUnits.size() && seconds < kTimeUnits[i].second) ++i;
  std::string text = fmt::format("{}{}", seconds / kTimeUnits[i].second, kTimeUnits[i].first);
  if (i + 1 < kTimeUnits.size()) {
    const std::int64_t rest = seconds % kTimeUnits[i].second / kTimeUnits[i + 1].second;
    if (rest > 0) text += fmt::format("{}{}", rest, kTimeUnits[i + 1].first);
  }
  return text;
}

}  // namespace sok
