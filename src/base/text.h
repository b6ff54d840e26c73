#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sok {

using Strings = std::vector<std::string>;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
Strings split(std::string_view text, char separator);
// The parts before and after the first `separator`; nothing if there is none.
std::optional<std::pair<std::string, std::string>> cut(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// True if `text` is not empty and has only ASCII letters, digits and `others`.
bool is_word(std::string_view text, std::string_view others);
std::optional<std::int64_t> parse_integer(std::string_view text);
bool is_utf8(const std::string& text);
// "4.3" for "4.3.0".
std::string minor_release(const std::string& version);

// Spells out control characters (but for newlines and tabs), so that text cannot drive a terminal.
std::string printable(std::string_view text);
// `text` as one word of a shell command.
std::string shell_word(const std::string& text);
std::string shorten(std::string_view text, std::size_t bytes);
// "; did you mean X?" for a near miss among `known`, else empty.
std::string suggestion(std::string_view word, const Strings& known);

// The variable's value; empty if it is not set.
std::string environment(const std::string& name);

}  // namespace sok
