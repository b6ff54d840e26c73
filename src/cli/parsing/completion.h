#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace sok::cli {

struct Candidate {
  std::string word;
  std::string description{};
};

struct Completion {
  std::vector<Candidate> candidates{};
  bool files = false;  // a file name fits here too
};

// What may stand in place of the last of `words`, which follow the program's name. After "--flag=", the
// candidates are values alone. It never connects to a cluster.
Completion complete(const Strings& words);

}  // namespace sok::cli
