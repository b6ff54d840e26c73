#include "base/redact.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace sok {
namespace {

constexpr auto npos = std::string_view::npos;

std::string hide_url_users(std::string_view text) {
  std::string result;
  for (auto scheme = text.find("://"); scheme != npos; scheme = text.find("://")) {
    result += text.substr(0, scheme + 3);
    text.remove_prefix(scheme + 3);
    // A password may hold a raw slash, as AWS keys do, so look past the authority when it has a colon.
    const auto url = text.substr(0, std::min(text.find_first_of(" \t\n\""), text.find("://")));
    const auto authority = url.substr(0, url.find('/'));
    const auto sign = (contains(authority, ":") ? url : authority).rfind('@');
    // In abfss://container@account and wasbs:// the part before @ is no user.
    const bool azure = !contains(authority, ":") && contains(authority, ".core.windows.net");
    if (sign == npos || azure) continue;
    result += kRedacted;
    text.remove_prefix(sign);
  }
  return result.append(text);
}

std::size_t value_length(std::string_view text) {
  if (text.starts_with('"') || text.starts_with('\'') || text.starts_with('{')) {
    const auto close = text.find(text[0] == '{' ? '}' : text[0], 1);
    return close == npos ? text.size() : close + 1;
  }
  return std::min(text.find_first_of(" \t\n&;\""), text.size());
}

std::string hide_assigned_values(std::string_view text) {
  std::string result;
  for (auto equals = text.find('='); equals != npos; equals = text.find('=')) {
    std::size_t start = equals;
    while (start > 0 && is_word(text.substr(start - 1, 1), "._-")) --start;
    const auto name = text.substr(start, equals - start);
    result += text.substr(0, equals + 1);
    text.remove_prefix(equals + 1);
    const std::size_t length = names_credential(name) ? value_length(text) : 0;
    if (length > 0) result += kRedacted;
    text.remove_prefix(length);
  }
  return result.append(text);
}

std::string hide_bearer_tokens(std::string_view text) {
  constexpr std::string_view kScheme = "Bearer ";
  std::string result;
  for (auto start = text.find(kScheme); start != npos; start = text.find(kScheme)) {
    result.append(text.substr(0, start + kScheme.size())).append(kRedacted);
    text.remove_prefix(start + kScheme.size());
    text.remove_prefix(value_length(text));
  }
  return result.append(text);
}

}  // namespace

bool names_credential(std::string_view name) {
  static constexpr std::array kWords = {"secret",     "password",      "passwd",    "passphrase",
                                        "token",      "credential",    "accesskey", "apikey",
                                        "accountkey", "privatekey",    "signature", "authorization",
                                        "jaasconfig", "encryptionkey", "userinfo"};
  std::string plain = lowercase(name);
  if (plain == "sig" || plain == "pwd" || plain.ends_with("_pwd") || plain.ends_with("_pass") ||
      plain.ends_with("_key") || contains(plain, ".sas.")) {
    return true;
  }
  std::erase_if(plain, [](char c) { return c == '.' || c == '_' || c == '-'; });
  return std::any_of(kWords.begin(), kWords.end(), [&](const char* word) { return contains(plain, word); });
}

std::string redact(std::string_view text) {
  return hide_assigned_values(hide_bearer_tokens(hide_url_users(text)));
}

std::string redact_assignment(std::string_view text) {
  const auto parts = cut(text, '=');
  if (parts && names_credential(parts->first)) return redact(parts->first) + "=" + std::string(kRedacted);
  return redact(text);
}

Json redact_fields(const Json& value) {
  if (value.is_string()) return redact_assignment(value.get_ref<const std::string&>());
  Json result = value;
  if (value.is_array()) {
    for (Json& element : result) element = redact_fields(element);
  } else if (value.is_object()) {
    const bool secret_variable = names_credential(text_at(value, "name"));
    for (auto& [key, field] : result.get_ref<Json::object_t&>()) {
      const bool hidden = names_credential(key) || (secret_variable && key == "value");
      field = hidden && !field.is_boolean() && !field.empty() ? Json(kRedacted) : redact_fields(field);
    }
  }
  return result;
}

}  // namespace sok
