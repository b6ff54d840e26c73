#include "image/requirements.h"

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "base/error.h"
#include "image/version.h"

namespace sok::image {
namespace {

constexpr std::size_t kMostPins = 2000;
constexpr std::size_t kMostFiles = 100;
constexpr std::size_t kLargestRequirementsFile = 4 * kMiB;

struct Line {
  std::size_t number;
  std::string text;
};

// Where `mark` first stands at the start of a word.
std::size_t find_word_start(std::string_view text, char mark) {
  auto at = text.find(mark);
  while (at != 0 && at != std::string_view::npos && text[at - 1] != ' ' && text[at - 1] != '\t')
    at = text.find(mark, at + 1);
  return at;
}

// Joins continued lines and drops comments. A no-break space comes with text pasted from a web page.
std::vector<Line> logical_lines(const std::string& text) {
  std::vector<Line> lines;
  bool continued = false;
  std::size_t number = 0;
  const std::string plain =
      replace_all(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"), "\u00a0", " ");
  for (std::string line : split(plain, '\n')) {
    ++number;
    line.resize(std::min(line.size(), find_word_start(line, '#')));
    line.resize(line.find_last_not_of(" \t") + 1);
    if (!continued && line.empty()) continue;
    if (!continued) lines.push_back({number, ""});
    continued = line.ends_with('\\');
    lines.back().text += continued ? line.substr(0, line.size() - 1) : line;
  }
  return lines;
}

// The option's name and value, from --name=VALUE, --name VALUE or -nVALUE.
std::pair<std::string, std::string> split_option(std::string_view text) {
  const std::size_t end = std::min(text.size(), text.starts_with("--") ? text.find_first_of("= \t") : 2);
  std::string_view value = text.substr(end);
  value = trim(value.substr(value.starts_with('=') ? 1 : 0));
  if (value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
    value = value.substr(1, value.size() - 2);
  return {std::string(text.substr(0, end)), std::string(value)};
}

Strings parse_hashes(const std::string& options, const std::string& place) {
  static const std::regex kHash("sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}");
  Strings hashes;
  std::istringstream words(replace_all(options, "--hash=", "--hash "));
  for (std::string word, hash; words >> word; hash.clear()) {
    if (word != "--hash") fail_usage("{}: only --hash may follow a pin, not {}", place, shorten(word, 40));
    words >> hash;
    hashes.push_back(lowercase(hash));
    if (!std::regex_match(hashes.back(), kHash))
      fail_usage("{}: --hash \"{}\" is not sha256: and 64 hexadecimal digits", place, shorten(hash, 80));
  }
  return hashes;
}

std::string plain_marker(const Pin& pin) { return replace_all(replace_all(pin.marker, " ", ""), "'", "\""); }

class RequirementsReader {
 public:
  RequirementsReader(const Path& source, bool follow_includes, Index index)
      : follow_includes_(follow_includes), index_(index) {
    result_.source = source.string();
  }

  void read(const std::string& text, const Path& source) {
    for (const Line& line : logical_lines(text)) {
      const std::string place = fmt::format("{}:{}", source.string(), line.number);
      const std::string_view content = trim(line.text);
      if (content.starts_with('-')) {
        add_option(content, source, place);
      } else if (!content.empty()) {
        const auto options = std::min(content.size(), find_word_start(content, '-'));
        Pin pin = parse_pin(trim(content.substr(0, options)), place);
        pin.hashes = parse_hashes(std::string(content.substr(options)), place);
        add_pin(std::move(pin));
      }
    }
  }

  Requirements finish() {
    const auto has_hash = [](const Pin& pin) { return !pin.hashes.empty(); };
    const auto bare = std::find_if_not(result_.pins.begin(), result_.pins.end(), has_hash);
    if (bare != result_.pins.end() &&
        (hashes_required_ || std::any_of(result_.pins.begin(), result_.pins.end(), has_hash))) {
      fail_usage("{}: {} has no --hash, and pip wants one for every pin once any is checked", bare->place,
                 bare->text());
    }
    const auto finds_links = [](const std::string& line) {
      return line.starts_with("-f") || line.starts_with("--find-links");
    };
    if (!no_index_place_.empty() &&
        std::none_of(result_.index_options.begin(), result_.index_options.end(), finds_links))
      fail_usage("{}: with --no-index the build would find no wheel; give --wheels", no_index_place_);
    return std::move(result_);
  }

 private:
  void add_pin(Pin pin) {
    const std::string key = pin.key();
    if (key == "pyspark" || key == "pyspark-client" || key == "pyspark-connect" || key == "spark-on-k8s")
      return result_.client_pins.push_back(std::move(pin));
    for (const std::size_t index : by_key_[key]) {
      const Pin& earlier = result_.pins[index];
      const bool same_version =
          pin_accepts(earlier.version, pin.version) && pin_accepts(pin.version, earlier.version);
      const bool same_marker = plain_marker(earlier) == plain_marker(pin);
      if (same_version && same_marker && earlier.hashes == pin.hashes) return;
      if (!same_version && (same_marker || earlier.marker.empty() || pin.marker.empty()))
        fail_usage("{}: {} contradicts {} at {}", pin.place, pin.text(), earlier.text(), earlier.place);
    }
    if (result_.pins.size() == kMostPins) fail_usage("{}: over the limit of {} pins", pin.place, kMostPins);
    by_key_[key].push_back(result_.pins.size());
    result_.pins.push_back(std::move(pin));
  }

  void add_option(std::string_view text, const Path& source, const std::string& place) {
    static const std::set<std::string> kIndexOptions = {"-i", "--index-url",  "--extra-index-url",
                                                        "-f", "--find-links", "--trusted-host"};
    // These make no difference to exact wheels.
    static const std::set<std::string> kIdleOptions = {"--only-binary", "--prefer-binary", "--pre"};
    const auto [name, value] = split_option(text);
    if (name == "-r" || name == "--requirement") {
      include(source.parent_path() / value, place);
    } else if (kIndexOptions.contains(name) || name == "--no-index") {
      if (index_ == Index::used) add_index_option(name, value, place);
    } else if (name == "--require-hashes") {
      hashes_required_ = true;
    } else if (name == "--hash") {
      fail_usage("{}: --hash stands alone; end the line before it with \\", place);
    } else if (name == "-c" || name == "--constraint") {
      fail_usage("{}: {} pins nothing by itself; let `uv pip compile` apply it, and give the result", place,
                 name);
    } else if (name == "-e" || name == "--editable" || name == "--no-binary") {
      fail_usage("{}: {} needs a build from source; make a wheel (`pip wheel`), pin it, and give --wheels",
                 place, name);
    } else if (!kIdleOptions.contains(name)) {
      fail_usage("{}: \"{}\" is no option of a requirements file", place, shorten(name, 40));
    }
  }

  // The value is never quoted back, since it may hold a password.
  void add_index_option(const std::string& name, const std::string& value, const std::string& place) {
    if (name == "--no-index") {
      no_index_place_ = place;
      return result_.index_options.push_back(name);
    }
    if (contains(value, "@") || contains(value, "${")) {
      fail_usage(
          "{}: {} holds a login or a variable, which does not belong in a build context; fetch the wheels "
          "with `pip download`, and give --wheels",
          place, name);
    }
    const bool is_url = value.starts_with("https://") || value.starts_with("http://");
    if (!is_word(value, "-._~:/?[]+=&%,") || (!is_url && name != "--trusted-host")) {
      fail_usage("{}: {} takes one web address, on a line of its own; for a local folder, give --wheels",
                 place, name);
    }
    result_.index_options.push_back(name + " " + value);
  }

  // Each file is read once, which also ends a cycle.
  void include(const Path& file, const std::string& place) {
    if (!follow_includes_) fail_usage("{}: -r cannot be followed from there; give --requirements", place);
    std::error_code unreadable;
    if (!included_.insert(std::filesystem::weakly_canonical(file, unreadable)).second) return;
    if (included_.size() > kMostFiles)
      fail_usage("{}: over the limit of {} included files", place, kMostFiles);
    read(read_text(file, fmt::format("the file that {} includes,", place), kLargestRequirementsFile), file);
  }

  bool follow_includes_;
  Index index_;
  std::string no_index_place_;
  Requirements result_;
  std::map<std::string, std::vector<std::size_t>> by_key_;
  std::set<Path> included_;
  bool hashes_required_ = false;
};

}  // namespace

std::string Requirements::text() const {
  std::string file;
  for (const auto& option : index_options) file += option + "\n";
  for (const Pin& pin : pins) {
    file += pin.name + (pin.extras.empty() ? "" : "[" + pin.extras + "]") + "==" + pin.version;
    if (!pin.marker.empty()) file += " ; " + pin.marker;
    for (const auto& hash : pin.hashes) file += " \\\n    --hash=" + hash;
    file += "\n";
  }
  return file;
}

Requirements parse_requirements(const std::string& text, const std::string& source) {
  RequirementsReader reader(source, false, Index::used);
  reader.read(text, source);
  return reader.finish();
}

Requirements read_requirements(const Path& file, Index index) {
  RequirementsReader reader(file, true, index);
  reader.read(read_text(file, "the requirements file", kLargestRequirementsFile), file);
  return reader.finish();
}

}  // namespace sok::image
