#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace sok::cli {

// Lines up the rows, each on one line, for a terminal. `right_aligned` is by column, and may be short.
std::string format_table(std::vector<Strings> rows, const std::vector<bool>& right_aligned = {});

}  // namespace sok::cli
