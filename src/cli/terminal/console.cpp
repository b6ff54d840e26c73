#include "cli/terminal/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/descriptor.h"
#include "base/text.h"
#include "output/documents.h"

namespace sok::cli {
namespace {

constexpr const char* kRed = "31";
constexpr const char* kGreen = "32";
constexpr const char* kYellow = "33";
constexpr const char* kDim = "2";
constexpr std::size_t kMaxWarnings = 100;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

Console::Console()
    : live_(isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"),
      colour_(live_ && environment("NO_COLOR").empty()) {}

std::string Console::paint(const char* colour, const std::string& text) const {
  return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : text;
}

void Console::replace_status(const std::string& text) {
  if (live_ && text != status_) write_all(STDERR_FILENO, "\r\x1b[K" + (status_ = text));
}

void Console::emit(const std::string& lines) {
  replace_status("");
  write_all(STDERR_FILENO, lines + "\n");
}

void Console::stage(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!show_stages_) return;
  if (name != stage_) {
    // On a terminal a count rises in place, and a stage that took no time leaves no line.
    const bool recount = name.starts_with("executors") && stage_.starts_with("executors");
    if (!live_) {
      emit(fmt::format("[{:5.1f}s] {}", seconds_since(start_), name));
    } else if (!stage_.empty() && !recount && seconds_since(stage_start_) >= 0.25) {
      emit(fmt::format("{} {:<20}{}", paint(kGreen, "✓"), stage_,
                       paint(kDim, fmt::format("{:5.1f}s", seconds_since(stage_start_)))));
    }
    if (!recount) stage_start_ = Clock::now();
    stage_ = name;
    if (live_ && name == "ready")
      emit(fmt::format("{} {:<20}{:5.1f}s in all", paint(kGreen, "✓"), name, seconds_since(start_)));
  }
  if (name == "ready") return;
  static constexpr std::array kSpinner = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  const auto frame = static_cast<std::size_t>(seconds_since(start_) * 10) % kSpinner.size();
  replace_status(fmt::format("{} {:<20}{:5.1f}s", paint(kYellow, kSpinner.at(frame)), name,
                             seconds_since(stage_start_)));
}

void Console::status(const std::string& text) {
  const std::lock_guard lock(mutex_);
  replace_status(text);
}

void Console::note(const Message& message) {
  const std::lock_guard lock(mutex_);
  emit(printable(message.text()));
}

void Console::warning(const std::string& code, const Message& message) {
  const std::lock_guard lock(mutex_);
  if (warnings_.size() < kMaxWarnings) warnings_.push_back({{"code", code}, {"message", message.text()}});
  emit(paint(kYellow, "warning: ") + printable(message.text()));
}

void Console::error(const std::string& message) {
  const std::lock_guard lock(mutex_);
  emit(paint(kRed, "error: ") + printable(message));
}

void Console::finding(const diagnosis::Finding& finding) {
  const std::lock_guard lock(mutex_);
  if (!shown_.insert(finding.code + finding.subject.role).second) return;
  const auto [headline, rest] = *cut(printable(output::finding_text(finding, Vocabulary())), '\n');
  emit(paint(finding.severity == diagnosis::Severity::error ? kRed : kYellow, headline) + "\n" + rest);
}

Json Console::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace sok::cli
