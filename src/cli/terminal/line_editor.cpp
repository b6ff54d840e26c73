#include "cli/terminal/line_editor.h"

#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>

#include "base/descriptor.h"

namespace sok::cli {
namespace {

constexpr int kHistoryEntries = 1000;

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-pro-type-vararg): libedit's whole interface is variadic
LineEditor::LineEditor(Path history_file, Completer complete)
    : history_file_(std::move(history_file)),
      complete_(std::move(complete)),
      history_(history_init(), history_end) {
  static_cast<void>(
      std::setlocale(LC_CTYPE, ""));  // NOLINT(concurrency-mt-unsafe): libedit needs the process's own
  editor_.reset(el_init("spark-on-k8s", stdin, stdout, stderr), el_end);
  HistEvent event;
  ::history(history_.get(), &event, H_SETSIZE, kHistoryEntries);
  ::history(history_.get(), &event, H_SETUNIQUE, 1);
  ::history(history_.get(), &event, H_LOAD, history_file_.c_str());

  EditLine* const editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, ::history, history_.get());
  el_set(
      editor, EL_PROMPT, +[](EditLine* own) { return of(own).prompt_.data(); });
  el_set(
      editor, EL_ADDFN, "complete", "", +[](EditLine* own, int /*key*/) { return of(own).complete(); });
  el_set(
      editor, EL_ADDFN, "cancel", "", +[](EditLine* own, int /*key*/) -> unsigned char {
        of(own).cancelled_ = true;
        return CC_NEWLINE;
      });
  el_set(editor, EL_SETTY, "-d", "-isig", nullptr);  // Ctrl-C is a key while a line is typed
  el_set(editor, EL_BIND, "^C", "cancel", nullptr);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_source(editor, nullptr);
}

LineEditor& LineEditor::of(editline* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::Line LineEditor::read(const std::string& prompt) {
  prompt_ = prompt;
  int length = 0;
  const char* text = el_gets(editor_.get(), &length);
  const bool cancelled = std::exchange(cancelled_, false);
  if (!cancelled && text != nullptr) return {Line::entered, text};
  write_all(STDOUT_FILENO, "\n");
  return {cancelled ? Line::cancelled : Line::end_of_input};
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event;
  ::history(history_.get(), &event, H_ENTER, entry.c_str());
  ::history(history_.get(), &event, H_SAVE, history_file_.c_str());
}
// NOLINTEND(cppcoreguidelines-pro-type-vararg)

unsigned char LineEditor::complete() {
  const LineInfo* line = el_line(editor_.get());
  const char* start = line->cursor;
  while (start > line->buffer && is_word({start - 1, 1}, "_.")) --start;
  const std::string word(start, line->cursor);
  const std::string whole(line->buffer, line->lastchar);
  // A pasted statement's indentation asks for nothing.
  if (trim(std::string_view(line->buffer, line->cursor)).empty())
    return el_insertstr(editor_.get(), "  ") == 0 ? CC_REFRESH : CC_ERROR;
  Strings choices = complete_(whole, word);
  std::erase_if(choices, [&](const std::string& choice) {
    return !lowercase(choice).starts_with(lowercase(word)) || printable(choice) != choice;
  });
  std::ranges::sort(choices);
  choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
  if (choices.empty()) return CC_REFRESH_BEEP;
  const std::string common(choices.front().begin(),
                           std::ranges::mismatch(choices.front(), choices.back()).in1);
  if (choices.size() > 1 && common.size() <= word.size()) {
    write_all(STDOUT_FILENO, "\n" + shorten(join(choices, "  "), 2000) + "\n");
    return CC_REDISPLAY;
  }
  el_deletestr(editor_.get(), static_cast<int>(word.size()));
  el_insertstr(editor_.get(), common.c_str());
  return CC_REFRESH;
}

}  // namespace sok::cli
