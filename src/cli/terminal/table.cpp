#include "cli/terminal/table.h"

#include <fmt/format.h>

#include <algorithm>

namespace sok::cli {
namespace {

// fmt pads by the width on screen, in which a CJK character counts twice.
std::size_t display_width(const std::string& text) {
  const std::size_t room = 2 * text.size();
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

}  // namespace

std::string format_table(std::vector<Strings> rows, const std::vector<bool>& right_aligned) {
  // One long cell must not pad every other row to its length.
  constexpr std::size_t kMaxColumnWidth = 120;
  std::vector<std::size_t> widths;
  for (Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = replace_all(replace_all(printable(row[i]), "\n", "\\n"), "\t", "\\t");
      widths[i] = std::max(widths[i], std::min(display_width(row[i]), kMaxColumnWidth));
    }
  }
  std::string text;
  for (const Strings& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], display_width(row[i])), ' ');
      const bool last = i + 1 == row.size();
      text +=
          i < right_aligned.size() && right_aligned[i] ? padding + row[i] : row[i] + (last ? "" : padding);
      text += last ? "\n" : "  ";
    }
  }
  return text;
}

}  // namespace sok::cli
