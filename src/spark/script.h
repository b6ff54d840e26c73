#pragma once

#include <string>
#include <vector>

namespace sok::spark {

struct Statement {
  std::string text;     // without its semicolon
  std::string keyword;  // its first word, in lowercase
  int line = 1;
  bool finished = false;  // by a semicolon

  // False for a statement such as SET or MERGE, whose rows only report on what it did.
  [[nodiscard]] bool asks_for_rows() const;
};

// A semicolon in a string, a quoted name, a comment or BEGIN ... END ends nothing. Comments alone are no
// statement.
std::vector<Statement> split_script(std::string_view script);

}  // namespace sok::spark
