#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace sok {

using Json = nlohmann::ordered_json;
using StringMap = std::map<std::string, std::string>;

// Kubernetes omits empty fields, so these read "a/b/c" and treat any absent step as null.
const Json& at(const Json& root, std::string_view path);
std::string text_at(const Json& root, std::string_view path);
std::int64_t number_at(const Json& root, std::string_view path, std::int64_t fallback = 0);
// For keys that may hold a slash, such as labels.
const Json& member(const Json& object, std::string_view key);

// The element of `list` whose `key` is `value`, or null.
const Json& find_by(const Json& list, std::string_view key, const Json& value);

// A scalar as it was typed; null is empty.
std::string scalar_text(const Json& value);
// The same for each element of a list.
std::vector<std::string> texts_of(const Json& list);
Json text_or_null(const std::string& text);

// Never throws: bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value, int indent = -1);

// Returns a discarded value for text that is not JSON, or that nests too deep to copy safely.
Json try_parse_json(std::string_view text);

}  // namespace sok
