#pragma once

#include <functional>
#include <memory>

#include "base/files.h"
#include "base/text.h"

struct editline;
struct history;

namespace sok::cli {

// Reads lines from the terminal, with editing, a history that lasts, and completion.
class LineEditor {
 public:
  // Gets the whole line, and the word before the cursor. It gives what that word could become.
  using Completer = std::function<Strings(const std::string& line, const std::string& word)>;

  LineEditor(Path history_file, Completer complete);

  struct Line {
    enum Kind : std::uint8_t { entered, cancelled, end_of_input } kind;
    std::string text{};
  };
  Line read(const std::string& prompt);
  void remember(const std::string& entry);

 private:
  static LineEditor& of(editline* editor);
  unsigned char complete();

  Path history_file_;
  Completer complete_;
  std::string prompt_;
  bool cancelled_ = false;
  std::shared_ptr<struct history> history_;
  std::shared_ptr<editline> editor_;
};

}  // namespace sok::cli
