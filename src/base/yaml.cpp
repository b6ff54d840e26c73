#include "base/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <set>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace sok {
namespace {

constexpr std::size_t kMaxYamlDepth = 64;
constexpr std::size_t kMaxYamlKeys = 10'000;
// Aliases count at their full size, which is what stops an alias bomb.
constexpr std::size_t kMaxYamlWeight = 64 * kMiB;
constexpr std::size_t kYamlValueWeight = 128;

class DocumentBuilder : public YAML::EventHandler {
 public:
  explicit DocumentBuilder(Document& document) : document_(document) {}

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add_scalar(mark, anchor, Json(), 0); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Json value = text;
    if (tag == "?") {
      const auto number = parse_integer(text);
      if (number && std::to_string(*number) == text) value = *number;
      if (text == "true" || text == "false") value = text == "true";
    }
    add_scalar(mark, anchor, std::move(value), text.size());
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark, "an alias refers to the value that holds it");
    weigh(mark, found->second.weight);
    if (open_.size() + found->second.height > kMaxYamlDepth) refuse_depth(mark);
    add(mark, YAML::NullAnchor, found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(mark, anchor, Json::array());
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(mark, anchor, Json::object());
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  struct Node {
    Json value;
    std::size_t weight = 0;
    std::size_t height = 0;
  };
  struct Collection {
    Node node;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::string path;
    std::optional<std::string> key{};
    std::set<std::string> typed_keys{};
  };

  [[noreturn]] void refuse(const YAML::Mark& mark, const std::string& why) const {
    fail_usage("{}:{}: {}", document_.source, mark.line + 1, why);
  }
  [[noreturn]] void refuse_depth(const YAML::Mark& mark) const {
    refuse(mark, fmt::format("nested deeper than the limit of {} levels", kMaxYamlDepth));
  }

  void weigh(const YAML::Mark& mark, std::size_t weight) {
    weight_ += weight;
    if (weight_ > kMaxYamlWeight)
      refuse(mark, "too large once its aliases are expanded (the limit is 64 MiB)");
  }

  [[nodiscard]] std::string next_path() const {
    if (open_.empty()) return "";
    const Collection& parent = open_.back();
    return parent.path + "/" + shorten(parent.key.value_or(std::to_string(parent.node.value.size())), 256);
  }

  void begin(const YAML::Mark& mark, YAML::anchor_t anchor, Json empty) {
    if (open_.size() >= kMaxYamlDepth) refuse_depth(mark);
    weigh(mark, kYamlValueWeight);
    open_.push_back({{std::move(empty), kYamlValueWeight, 1}, mark, anchor, next_path()});
  }

  void end() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    add(done.mark, done.anchor, std::move(done.node));
  }

  void add_scalar(const YAML::Mark& mark, YAML::anchor_t anchor, Json value, std::size_t length) {
    weigh(mark, kYamlValueWeight + length);
    add(mark, anchor, {std::move(value), kYamlValueWeight + length, 0});
  }

  void add(const YAML::Mark& mark, YAML::anchor_t anchor, Node node) {
    if (anchor != YAML::NullAnchor) {
      weigh(mark, node.weight);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (node.value.is_null()) return;
      if (!document_.root.is_null()) refuse(mark, "a second document; the file must hold one");
      document_.root = std::move(node.value);
      return;
    }
    Collection& parent = open_.back();
    parent.node.weight += node.weight;
    parent.node.height = std::max(parent.node.height, node.height + 1);
    if (parent.node.value.is_array()) {
      note_line(mark);
      parent.node.value.push_back(std::move(node.value));
    } else if (!parent.key) {
      add_key(mark, parent, node.value);
    } else if (const std::string key = *std::exchange(parent.key, std::nullopt); key == "<<") {
      merge(mark, parent.node.value, node.value);
    } else {
      parent.node.value[key] = std::move(node.value);
    }
  }

  void note_line(const YAML::Mark& mark) {
    std::string path = next_path();
    weigh(mark, path.size());
    document_.lines.emplace(std::move(path), mark.line + 1);
  }

  void add_key(const YAML::Mark& mark, Collection& parent, const Json& key) {
    if (key.is_structured())
      refuse(mark, "a key must be text (put a value that starts with { or [ in quotes)");
    parent.key = scalar_text(key);
    if (!parent.typed_keys.insert(*parent.key).second)
      refuse(mark, "the key " + *parent.key + " appears twice");
    if (parent.node.value.size() >= kMaxYamlKeys)
      refuse(mark, "more than the limit of 10000 keys in one mapping");
    note_line(mark);
  }

  void merge(const YAML::Mark& mark, Json& into, const Json& from) const {
    if (from.is_array()) {
      for (const Json& each : from) merge(mark, into, each);
      return;
    }
    if (!from.is_object()) refuse(mark, "<< takes a mapping");
    for (const auto& [key, value] : from.get_ref<const Json::object_t&>()) {
      if (!into.contains(key)) into[key] = value;
    }
  }

  Document& document_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t weight_ = 0;
};

void emit_text(YAML::Emitter& out, const std::string& text) {
  static const std::set<std::string> kKeywords = {"y",   "n",    "yes",   "no",  "on",
                                                  "off", "true", "false", "null"};
  const bool starts_as_word =
      !text.empty() && (text[0] == '/' || (text[0] >= 'A' && is_word(text.substr(0, 1), "")));
  if (!starts_as_word || !is_word(text, "-._/=") || kKeywords.contains(lowercase(text)))
    out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, child] : value.get_ref<const Json::object_t&>()) {
      emit_text(out << YAML::Key, key);
      emit(out << YAML::Value, child);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& child : value) emit(out, child);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    emit_text(out, value.get<std::string>());
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << dump(value);
  }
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
  Document document{Json(), source};
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    DocumentBuilder builder(document);
    // The bound matters: on a stray comma the parser yields empty documents for ever.
    for (int count = 0; parser.HandleNextDocument(builder); ++count) {
      if (count > 100) fail_usage("{}: not valid YAML", source);
    }
  } catch (const YAML::Exception& error) {
    fail_usage("{}:{}: not valid YAML: {}", source, error.mark.line + 1, error.msg);
  }
  return document;
}

Document read_yaml(const Path& path, std::string_view what, std::size_t limit) {
  return parse_yaml(read_text(path, what, limit), path == "-" ? "standard input" : path.string());
}

std::string to_yaml(const Json& value) {
  YAML::Emitter out;
  emit(out, value);
  return std::string(out.c_str()) + "\n";
}

}  // namespace sok
