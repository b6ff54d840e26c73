#include "spark/cell_text.h"

#include "base/text.h"
#include "connect.pb.h"

namespace sok::spark {
namespace {

using Type = wire::DataType;

// With the offset, since the reader need not know the session's time zone.
constexpr std::string_view kTimestampPattern = "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX";
constexpr std::string_view kLocalTimestampPattern = "yyyy-MM-dd HH:mm:ss.SSSSSS";

// A key reads as the same value does inside JSON.
std::string key_text(const Type& type, const std::string& key) {
  if (type.has_local_timestamp())
    return fmt::format("date_format({}, {})", key, sql_literal(kLocalTimestampPattern));
  return render(type, key).expression;
}

// `value` with every map's keys as text, at any depth, since to_json would print their internal form.
// It is unchanged if they are text already.
std::string with_text_keys(const Type& type, const std::string& value, int depth) {
  const std::string inner = fmt::format("v{}", depth);
  if (type.has_array()) {
    const std::string element = with_text_keys(type.array().element(), inner, depth + 1);
    return element == inner ? value : fmt::format("transform({}, {} -> {})", value, inner, element);
  }
  if (type.has_map()) {
    const std::string element = with_text_keys(type.map().value(), inner, depth + 1);
    std::string map =
        element == inner ? value
                         : fmt::format("transform_values({}, (k{}, {}) -> {})", value, depth, inner, element);
    if (type.map().key().has_text()) return map;
    return fmt::format("transform_keys({}, (k, v) -> {})", map, key_text(type.map().key(), "k"));
  }
  Strings fields;
  bool changed = false;
  for (const auto& field : type.record().fields()) {
    const std::string access = fmt::format("{}.`{}`", value, replace_all(field.name(), "`", "``"));
    const std::string converted = with_text_keys(field.type(), access, depth);
    changed = changed || converted != access;
    fields.push_back(sql_literal(field.name()) + ", " + converted);
  }
  return changed ? fmt::format("if({} IS NULL, NULL, named_struct({}))", value, join(fields, ", ")) : value;
}

}  // namespace

Rendering render(const Type& type, const std::string& column) {
  const std::string cast = fmt::format("CAST({} AS STRING)", column);
  switch (type.kind_case()) {
    case Type::kInt8:
    case Type::kInt16:
    case Type::kInt32:
    case Type::kInt64:
    case Type::kFloat32:
    case Type::kFloat64:
    case Type::kDecimal:
      return {cast, CellKind::number};
    case Type::kBoolean:
      return {cast, CellKind::json};
    case Type::kBinary:
      return {fmt::format("replace(base64({}), '\\r\\n', '')", column), CellKind::text};
    case Type::kTimestamp:
      return {fmt::format("date_format({}, {})", column, sql_literal(kTimestampPattern)), CellKind::moment};
    case Type::kDate:
    case Type::kLocalTimestamp:
      return {cast, CellKind::moment};
    case Type::kArray:
    case Type::kRecord:
    case Type::kMap:
    case Type::kVariant:
      return {fmt::format("to_json({}, map('ignoreNullFields', 'false', 'timestampFormat', {}, "
                          "'timestampNTZFormat', {}))",
                          with_text_keys(type, column, 0), sql_literal(kTimestampPattern),
                          sql_literal(kLocalTimestampPattern)),
              CellKind::json};
    default:
      return {cast, CellKind::text};
  }
}

}  // namespace sok::spark
