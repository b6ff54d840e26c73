#include "base/json.h"

namespace sok {
namespace {

const Json kAbsent;

// Checked on the text, because copying a deep value while it is built would overflow the stack.
bool nests_too_deep(std::string_view text) {
  constexpr int kMaxDepth = 200;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size() && depth <= kMaxDepth; ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  return depth > kMaxDepth;
}

}  // namespace

const Json& member(const Json& object, std::string_view key) {
  if (!object.is_object()) return kAbsent;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (name == key) return value;
  }
  return kAbsent;
}

const Json& at(const Json& root, std::string_view path) {
  const auto slash = path.find('/');
  const Json& child = member(root, path.substr(0, slash));
  return slash == std::string_view::npos ? child : at(child, path.substr(slash + 1));
}

std::string text_at(const Json& root, std::string_view path) { return scalar_text(at(root, path)); }

std::int64_t number_at(const Json& root, std::string_view path, std::int64_t fallback) {
  const Json& value = at(root, path);
  return value.is_number_integer() ? value.get<std::int64_t>() : fallback;
}

const Json& find_by(const Json& list, std::string_view key, const Json& value) {
  for (const Json& element : list) {
    if (member(element, key) == value) return element;
  }
  return kAbsent;
}

std::string scalar_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? "" : dump(value);
}

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list) texts.push_back(scalar_text(item));
  return texts;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json try_parse_json(std::string_view text) {
  return nests_too_deep(text) ? Json(Json::value_t::discarded) : Json::parse(text, nullptr, false);
}

}  // namespace sok
