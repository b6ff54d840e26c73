#include "image/pin.h"

#include <regex>

#include "base/error.h"
#include "base/redact.h"
#include "image/version.h"

namespace sok::image {
namespace {

// std::regex recurses for each character.
constexpr std::size_t kLongestRequirement = 2000;

// Checks the grammar of PEP 508. Only the image's Python can say whether the marker holds.
bool is_marker(const std::string& marker) {
  static const std::string kValue =
      R"((?:"[^"]*"|'[^']*'|python_(?:full_version|version|implementation)|os[_.]name|sys[_.]platform|extra|)"
      R"(implementation_(?:name|version)|platform[_.](?:machine|release|system|version|python_implementation)))";
  static const std::regex kComparison(kValue + R"(\s*(?:===|[=!<>~]=|[<>]|in\b|not\s+in\b)\s*)" + kValue);
  static const std::regex kCombination(R"(\(\s*@\s*\)|@\s*(?:and|or)\s*@)");
  std::string rest = std::regex_replace(marker, kComparison, "@");
  if (rest == marker) return false;
  while (std::regex_search(rest, kCombination)) rest = std::regex_replace(rest, kCombination, "@");
  return rest == "@";
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
  return text;
}

}  // namespace

std::string package_key(std::string_view name) {
  std::string key;
  for (const char c : lowercase(name)) {
    if (c != '-' && c != '_' && c != '.') {
      key += c;
    } else if (!key.ends_with('-')) {
      key += '-';
    }
  }
  return key;
}

std::string Pin::key() const { return package_key(name); }

Pin parse_pin(std::string_view text, const std::string& place) {
  const auto refuse = [&](const std::string& reason) {
    fail_usage("{}: \"{}\" {}", place, shorten(redact(text), 100), reason);
  };
  if (text.size() > kLongestRequirement)
    refuse(fmt::format("is over the limit of {} characters", kLongestRequirement));
  if (printable(text) != text) refuse("holds control characters, such as a terminal's colours");
  const auto halves = cut(text, ';');
  const std::string head(trim(halves ? halves->first : text));
  if (contains(head, "/") || contains(head, "@") || head.ends_with(".whl") || head.starts_with('.')) {
    refuse(
        "is a URL or a path; write NAME==VERSION and give the wheel with --wheels (`pip list "
        "--format=freeze` "
        "lists an environment in that form)");
  }
  if (contains(head, "#")) refuse("needs a space before its comment");

  static const std::regex kShape(
      R"(([A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?)\s*(?:\[([-\w.,\s]*)\])?\s*(?:\(([^)]*)\)|([=!<>~].*))?)");
  std::smatch part;
  if (!std::regex_match(head, part, kShape)) refuse("is not a requirement; write NAME==VERSION");
  Pin pin;
  pin.name = part[1];
  pin.extras = without_spaces(part[2]);
  pin.place = place;
  const std::string specifier(trim(part.str(3) + part.str(4)));
  if (specifier.starts_with('=') && !specifier.starts_with("=="))
    refuse("has one =, as conda writes it; pip needs NAME==VERSION");
  if (!specifier.starts_with("==") || contains(specifier, "*") || contains(specifier, ",")) {
    refuse(fmt::format("is not pinned; write {}==VERSION, or let `uv pip compile` pin the whole file",
                       pin.name));
  }
  pin.version = trim(std::string_view(specifier).substr(specifier.starts_with("===") ? 3 : 2));
  if (!parse_version(pin.version)) refuse("has no valid version after ==");
  if (halves) {
    pin.marker = trim(halves->second);
    if (!is_marker(pin.marker)) refuse("has no valid marker after the ;, such as python_version >= \"3.11\"");
  }
  return pin;
}

}  // namespace sok::image
