#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sok {

std::int64_t unix_now();
std::optional<std::int64_t> parse_rfc3339(const std::string& text);
std::string format_rfc3339(std::int64_t seconds);

// Reads "90", "90s", "30m", "1h30m" or "2d" as seconds.
std::optional<std::int64_t> parse_duration(std::string_view text);
// The two largest units, as in "3d4h".
std::string format_duration(std::int64_t seconds);

}  // namespace sok
