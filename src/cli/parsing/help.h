#pragma once

#include <string>

#include "cli/parsing/command.h"

namespace sok::cli {

std::string usage_line(const Command& command);
std::string command_help(const Command& command);
// Lists the commands whose path starts with `group`, which is empty or ends with a space.
std::string group_help(const std::string& group);
// The words that may follow `group`.
Strings next_words(const std::string& group);

}  // namespace sok::cli
