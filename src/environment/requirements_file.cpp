#include "environment/requirements_file.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace sok::python {
namespace {

// A line's words, without its comment. Only ASCII matters here, so UTF-16 needs no decoding.
Strings words_of_line(std::string line) {
  std::erase_if(line, [](char c) { return c == '\0' || static_cast<unsigned char>(c) >= 0xfe; });
  if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
  std::ranges::replace(line, '\t', ' ');
  Strings words = split(trim(line), ' ');
  words.erase(std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('#'); }),
              words.end());
  std::erase(words, "");
  return words;
}

std::optional<std::string> included_by(const Strings& words) {
  const std::string line = join(words, " ");
  for (const std::string_view option : {"--requirement", "--constraint", "-r", "-c"}) {
    const std::size_t start = line.find_first_not_of("= ", option.size());
    if (line.starts_with(option) && start != std::string::npos) return line.substr(start);
  }
  return std::nullopt;
}

struct RequirementFiles {
  std::map<Path, std::vector<Strings>> lines;
  bool all_read = true;

  void read(const Path& file) {
    std::error_code error;
    const auto is_same = [&](const auto& seen) {
      return std::filesystem::equivalent(seen.first, file, error);
    };
    if (std::ranges::any_of(lines, is_same)) return;
    if (!std::filesystem::is_regular_file(file, error)) {
      all_read = false;
      return;
    }
    std::vector<Strings>& own = lines[file];
    std::ifstream text(file, std::ios::binary);
    for (std::string line; std::getline(text, line);) {
      const Strings words = words_of_line(line);
      if (!words.empty()) own.push_back(words);
      if (const auto other = included_by(words)) read(file.parent_path() / *other);
    }
  }
};

// NAME VERSION BUILD, and perhaps a channel.
bool is_conda_package(const Strings& fields) {
  return (fields.size() == 3 || fields.size() == 4) && is_word(fields[0], "-_.") &&
         is_word(fields[1], "._+!*") && fields[1][0] >= '0' && fields[1][0] <= '9' &&
         is_word(fields[2], "._*");
}

// Empty if the line could be pip's.
std::string conda_kind_of(const Strings& words) {
  const bool opens_list = words.size() == 1 || words[1].starts_with('[');
  if ((words[0] == "dependencies:" || words[0] == "channels:") && opens_list) return "environment file";
  if (words[0] == "@EXPLICIT" || is_conda_package(split(words[0], '=')) || is_conda_package(words))
    return "package list";
  return "";
}

}  // namespace

void check_not_condas(const Path& file) {
  RequirementFiles files;
  files.read(file);
  for (const auto& [path, lines] : files.lines) {
    for (const Strings& words : lines) {
      const std::string kind = conda_kind_of(words);
      if (kind.empty()) continue;
      fail_usage(
          "{} is a conda {}, and {requirements} takes only pip's format. List the Python packages that UDFs "
          "need in a text file, one a line and by their names on PyPI, and give that file. Conda's "
          "scikit-learn=1.7 is scikit-learn==1.7.* there. Leave out python, pip and conda's system libraries",
          path.string(), kind);
    }
  }
}

bool may_have_hashes(const Path& file) {
  RequirementFiles files;
  files.read(file);
  for (const auto& entry : files.lines) {
    for (const Strings& words : entry.second) {
      if (std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("--hash"); }))
        return true;
    }
  }
  return !files.all_read;
}

}  // namespace sok::python
