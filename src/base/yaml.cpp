#include "base/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace sok {
namespace {

constexpr std::size_t kMaxYamlDepth = 64;
constexpr std::size_t kMaxYamlKeys = 10'000;
// Aliases count at their full size, which is what stops an alias bomb.
constexpr std::size_t kMaxYamlWeight = 64 * kMiB;
constexpr std::size_t kYamlValueWeight = 128;

std::string yaml_text(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

Json plain_value(const std::string& text) {
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return nullptr;
  if (text == "true" || text == "false") return text == "true";
  const auto number = parse_integer(text);
  return number && std::to_string(*number) == text ? Json(*number) : Json(text);
}

class DocumentBuilder {
 public:
  explicit DocumentBuilder(Document& document) : document_(document) {}

  void take(const yaml_event_t& event) {
    const std::size_t line = event.start_mark.line + 1;
    const auto& data = event.data;
    if (event.type == YAML_SCALAR_EVENT) add_scalar(line, event);
    if (event.type == YAML_ALIAS_EVENT) add_alias(line, yaml_text(data.alias.anchor));
    if (event.type == YAML_SEQUENCE_START_EVENT) begin(line, yaml_text(data.sequence_start.anchor), true);
    if (event.type == YAML_MAPPING_START_EVENT) begin(line, yaml_text(data.mapping_start.anchor), false);
    if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT) end();
  }

 private:
  struct Node {
    Json value;
    std::size_t weight = 0;
    std::size_t height = 0;
  };
  // Members wait here until their collection ends, since each insertion into a Json object is a search.
  struct Collection {
    bool is_list;
    std::size_t line;
    std::string anchor;
    std::string path;
    std::size_t weight = kYamlValueWeight;
    std::size_t height = 1;
    Json::array_t values{};
    Strings keys{};
    std::map<std::string, std::size_t> positions{};
    std::set<std::string> typed_keys{};
    std::optional<std::string> key{};  // of the value that comes next
    bool merging = false;
  };

  [[noreturn]] void refuse(std::size_t line, const std::string& why) const {
    fail_usage("{}:{}: {}", document_.source, line, why);
  }

  void check_depth(std::size_t line, std::size_t height) const {
    if (open_.size() + height > kMaxYamlDepth)
      refuse(line, fmt::format("nested deeper than the limit of {} levels", kMaxYamlDepth));
  }

  void weigh(std::size_t line, std::size_t weight) {
    weight_ += weight;
    if (weight_ > kMaxYamlWeight)
      refuse(line, "over the limit of 64 MiB in memory, with its aliases expanded");
  }

  [[nodiscard]] bool expects_key() const {
    return !open_.empty() && !open_.back().is_list && !open_.back().key;
  }

  // For errors about a value, which is never quoted: it may be a password.
  [[nodiscard]] std::string subject() const {
    const std::string key = open_.empty() ? "" : open_.back().key.value_or("");
    return key.empty() ? "a value" : "the value of " + shorten(key, 100);
  }

  [[nodiscard]] std::string next_path() const {
    if (open_.empty()) return "";
    const Collection& parent = open_.back();
    return parent.path + "/" + shorten(parent.key.value_or(std::to_string(parent.values.size())), 256);
  }

  void begin(std::size_t line, const std::string& anchor, bool is_list) {
    check_depth(line, 1);
    weigh(line, kYamlValueWeight);
    open_.push_back({is_list, line, anchor, next_path()});
  }

  void end() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    Json::object_t members;
    members.reserve(done.keys.size());
    for (std::size_t i = 0; i < done.keys.size(); ++i)
      members.emplace_back(std::move(done.keys[i]), std::move(done.values[i]));
    add(done.line, done.anchor,
        {done.is_list ? Json(std::move(done.values)) : Json(std::move(members)), done.weight, done.height});
  }

  void add_scalar(std::size_t line, const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    const std::string text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const std::string tag = yaml_text(scalar.tag);
    const bool typed = tag == YAML_INT_TAG || tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    if (!tag.empty() && !typed && tag != YAML_STR_TAG && tag != YAML_FLOAT_TAG)
      refuse(line, subject() + " starts with !, which YAML takes for a tag; put it in quotes");
    const bool plain = typed || (tag.empty() && scalar.style == YAML_PLAIN_SCALAR_STYLE);
    if (expects_key()) open_.back().merging = plain && text == "<<";
    weigh(line, kYamlValueWeight + text.size());
    add(line, yaml_text(scalar.anchor),
        {plain && !expects_key() ? plain_value(text) : Json(text), kYamlValueWeight + text.size()});
  }

  void add_alias(std::size_t line, const std::string& anchor) {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      refuse(line, subject() + " starts with *, but is no alias of an earlier &anchor; put text in quotes");
    weigh(line, found->second.weight);
    check_depth(line, found->second.height);
    add(line, "", found->second);
  }

  void add(std::size_t line, const std::string& anchor, Node node) {
    if (!anchor.empty()) {
      weigh(line, node.weight);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (node.value.is_null()) return;
      if (!document_.root.is_null()) refuse(line, "a second document; the file must hold one");
      document_.root = std::move(node.value);
      return;
    }
    Collection& parent = open_.back();
    parent.weight += node.weight;
    parent.height = std::max(parent.height, node.height + 1);
    if (parent.is_list) {
      note_line(line);
      parent.values.push_back(std::move(node.value));
    } else if (!parent.key) {
      add_key(line, parent, node.value);
    } else if (const std::string key = *std::exchange(parent.key, std::nullopt);
               std::exchange(parent.merging, false)) {
      merge(line, parent, node.value);
    } else {
      place(line, parent, key) = std::move(node.value);
    }
  }

  void note_line(std::size_t line) {
    std::string path = next_path();
    weigh(line, path.size());
    document_.lines.emplace(std::move(path), line);
  }

  void add_key(std::size_t line, Collection& parent, const Json& key) {
    if (key.is_structured())
      refuse(line, "a key must be text (put a value that starts with { or [ in quotes)");
    parent.key = scalar_text(key);
    if (!parent.merging && !parent.typed_keys.insert(*parent.key).second)
      refuse(line, "the key " + shorten(*parent.key, 100) + " appears twice");
    note_line(line);
  }

  Json& place(std::size_t line, Collection& mapping, const std::string& key) const {
    const auto [position, is_new] = mapping.positions.try_emplace(key, mapping.keys.size());
    if (!is_new) return mapping.values[position->second];
    if (mapping.keys.size() >= kMaxYamlKeys)
      refuse(line, fmt::format("more than the limit of {} keys in one mapping", kMaxYamlKeys));
    mapping.keys.push_back(key);
    return mapping.values.emplace_back();
  }

  void merge(std::size_t line, Collection& into, const Json& from) const {
    if (from.is_array()) {
      for (const Json& each : from) merge(line, into, each);
      return;
    }
    if (!from.is_object()) refuse(line, "<< takes a mapping");
    for (const auto& [key, value] : from.get_ref<const Json::object_t&>()) {
      if (!into.positions.contains(key)) place(line, into, key) = value;
    }
  }

  Document& document_;
  std::vector<Collection> open_;
  std::map<std::string, Node> anchors_;
  std::size_t weight_ = 0;
};

// The one piece of JSON that is not YAML: a character written as two \u escapes, as Python's json does.
std::string join_surrogates(std::string_view json) {
  constexpr std::size_t kPairLength = 12;
  std::string result;
  for (auto escape = json.find('\\'); escape != std::string_view::npos; escape = json.find('\\')) {
    result += json.substr(0, escape);
    json.remove_prefix(escape);
    const std::string start = lowercase(json.substr(0, 4));
    const bool pair = start >= "\\ud8" && start <= "\\udb";
    const std::string piece(json.substr(0, pair ? kPairLength : 2));
    result += pair ? Json::parse('"' + piece + '"').get<std::string>() : piece;
    json.remove_prefix(piece.size());
  }
  return result.append(json);
}

// The parser often stumbles only on the line after the mistake. `line` counts from 0.
std::string likely_cause(std::string_view problem, std::string_view text, std::size_t line) {
  if (contains(problem, "unknown escape")) return "; put a Windows path in single quotes";
  for (std::size_t number = 0; number <= line && !text.empty(); ++number) {
    const std::string_view each = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(each.size() + 1, text.size()));
    const auto has = [&](const char* what) { return fmt::format("; line {} has {}", number + 1, what); };
    // To YAML this begins a text, which can run on for several lines.
    if (trim(each).starts_with("//")) return has("//, but a comment starts with #");
    if (number + 1 < line) continue;
    if (contains(each, "\u00a0")) return has("a no-break space, as web pages leave in copied text");
    if (each.starts_with("```")) return has("a Markdown fence");
    if (contains(each.substr(0, each.find_first_not_of(" \t")), "\t") && contains(problem, "token"))
      return has("a tab; indent with spaces");
  }
  return "";
}

[[noreturn]] void refuse_syntax(const yaml_parser_t& parser, std::string_view text,
                                const std::string& source) {
  const std::size_t line = parser.error == YAML_READER_ERROR
                               ? std::ranges::count(text.substr(0, parser.problem_offset), '\n')
                               : parser.problem_mark.line;
  std::string why = parser.problem == nullptr ? "out of memory" : parser.problem;
  if (parser.context != nullptr && parser.context_mark.line != line)
    why += fmt::format(" {} that starts on line {}", parser.context, parser.context_mark.line + 1);
  why += likely_cause(why, text, line);
  fail_usage("{}:{}: not valid YAML: {}", source, line + 1, why);
}

}  // namespace

std::string Document::where(std::string path) const {
  for (; !path.empty(); path.erase(path.rfind('/'))) {
    if (const auto found = lines.find(path); found != lines.end())
      return fmt::format("{}:{}", source, found->second);
  }
  return source;
}

Document parse_yaml(const std::string& text, const std::string& source) {
  const std::string yaml = contains(text, "\\u") && Json::accept(text) ? join_surrogates(text) : text;
  yaml_parser_t parser{};
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parser_owner(&parser,
                                                                                   yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const yaml_char_t*>(yaml.data()), yaml.size());

  Document document{Json(), source};
  DocumentBuilder builder(document);
  while (true) {
    yaml_event_t event{};
    if (yaml_parser_parse(&parser, &event) == 0) refuse_syntax(parser, yaml, source);
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> event_owner(&event, yaml_event_delete);
    if (event.type == YAML_STREAM_END_EVENT) return document;
    builder.take(event);
  }
}

Document read_yaml(const Path& path, std::string_view what, std::size_t limit) {
  return parse_yaml(read_text(path, what, limit), path == "-" ? "standard input" : path.string());
}

}  // namespace sok
