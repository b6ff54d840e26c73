#include "cli/parsing/help.h"

#include <fmt/format.h>

#include <algorithm>

namespace sok::cli {
namespace {

constexpr std::size_t kHelpWidth = 100;
constexpr std::size_t kHelpIndent = 34;

std::string wrap(const std::string& text, std::size_t indent) {
  std::string result;
  std::size_t column = indent;
  for (const auto& word : split(text, ' ')) {
    if (column > indent && column + word.size() >= kHelpWidth) {
      result += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (column > indent) {
      result += ' ';
      ++column;
    }
    result += word;
    column += word.size();
  }
  return result + "\n";
}

std::string help_entry(const std::string& term, const std::string& meaning) {
  const std::string gap = term.size() + 4 > kHelpIndent ? "\n" + std::string(kHelpIndent, ' ')
                                                        : std::string(kHelpIndent - 2 - term.size(), ' ');
  return "  " + term + gap + wrap(meaning, kHelpIndent);
}

}  // namespace

std::string usage_line(const Command& command) {
  std::string line = "spark-on-k8s " + command.path;
  for (const Option& option : command.options) {
    if (option.positional()) {
      line += option.need == Need::required ? " " + option.name : " [" + option.name + "]";
    } else if (option.need == Need::required) {
      line += fmt::format(" {} {}", option.name, option.placeholder);
    }
  }
  return line + " [OPTIONS]" + (command.takes_program ? " -- COMMAND..." : "");
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("Usage: {}\n\n{}\nExamples:\n", usage_line(command),
                                 wrap(command.summary + ". " + command.description, 0));
  for (const auto& example : command.examples) text += "  spark-on-k8s " + example + "\n";
  Strings groups;
  for (const Option& option : command.options) {
    if (std::find(groups.begin(), groups.end(), option.group) == groups.end()) groups.push_back(option.group);
  }
  for (const auto& group : groups) {
    text += "\n" + group + ":\n";
    for (const Option& option : command.options) {
      if (option.group != group) continue;
      const std::string term = (option.short_name.empty() ? "" : option.short_name + ", ") + option.name +
                               (option.placeholder.empty() ? "" : " " + option.placeholder);
      text += help_entry(term, option.help + (option.need == Need::repeatable ? " (repeatable)" : ""));
    }
  }
  return text;
}

std::string group_help(const std::string& group) {
  std::string text = group.empty() ? "A private Spark Connect server on Kubernetes, in one command.\n\n" : "";
  text += fmt::format("Usage: spark-on-k8s {}COMMAND [OPTIONS]\n\nCommands:\n", group);
  std::string example;
  for (const Command& command : commands()) {
    if (command.hidden || !command.path.starts_with(group)) continue;
    text += help_entry(command.path.substr(group.size()), command.summary);
    if (example.empty()) example = command.examples.at(0);
  }
  return text + fmt::format("\nExample:\n  spark-on-k8s {}\n\nEach command has --help.{}\n", example,
                            group.empty() ? " --version prints the version." : "");
}

Strings next_words(const std::string& group) {
  Strings words;
  for (const Command& command : commands()) {
    if (command.hidden || !command.path.starts_with(group)) continue;
    const std::string word = split(command.path.substr(group.size()), ' ').front();
    if (std::find(words.begin(), words.end(), word) == words.end()) words.push_back(word);
  }
  return words;
}

}  // namespace sok::cli
