#include <yaml.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/yaml.h"

namespace sok {
namespace {

bool is_plain_word(const std::string& text) {
  static const std::set<std::string> kKeywords = {"y",   "n",    "yes",   "no",  "on",
                                                  "off", "true", "false", "null"};
  const bool starts_as_word = text.starts_with('/') || (is_word(text.substr(0, 1), "") && text[0] >= 'A');
  return starts_as_word && is_word(text, "-._/=") && !kKeywords.contains(lowercase(text));
}

class YamlWriter {
 public:
  explicit YamlWriter(std::string& output) {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc();
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    yaml_emitter_set_output(
        &emitter_,
        [](void* text, unsigned char* bytes, std::size_t size) {
          static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
          return 1;
        },
        &output);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  void write_document(const Json& root) {
    emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    write(root);
    emit(yaml_document_end_event_initialize, 1);
  }

 private:
  template <typename Initialize, typename... Args>
  void emit(Initialize initialize, Args... args) {
    yaml_event_t event{};
    if (initialize(&event, args...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0)
      fail(ErrorCode::operation, "cannot write YAML: the text is not UTF-8");
  }

  void write_scalar(std::string text, bool plain) {
    emit(yaml_scalar_event_initialize, nullptr, nullptr, reinterpret_cast<yaml_char_t*>(text.data()),
         static_cast<int>(text.size()), 1, 1,
         plain ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
  }

  void write(const Json& value) {
    if (value.is_object()) {
      emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
      for (const auto& [key, child] : value.get_ref<const Json::object_t&>()) {
        write_scalar(key, is_plain_word(key));
        write(child);
      }
      emit(yaml_mapping_end_event_initialize);
    } else if (value.is_array()) {
      emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
      for (const Json& child : value) write(child);
      emit(yaml_sequence_end_event_initialize);
    } else if (value.is_string()) {
      write_scalar(scalar_text(value), is_plain_word(scalar_text(value)));
    } else {
      write_scalar(dump(value), true);
    }
  }

  yaml_emitter_t emitter_{};
};

}  // namespace

std::string to_yaml(const Json& value) {
  std::string output;
  YamlWriter(output).write_document(value);
  return output;
}

}  // namespace sok
