#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "base/descriptor.h"
#include "base/text.h"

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

std::string finding_text(const Json& finding) {
  return fmt::format("{}: {} [{}]\n  {} {}: {}\n  next: {}", text_at(finding, "severity"),
                     text_at(finding, "summary"), text_at(finding, "code"),
                     lowercase(text_at(finding, "resource/kind")), text_at(finding, "resource/name"),
                     replace_all(text_at(finding, "evidence"), "\n", "\n    "),
                     text_at(finding, "next_step"));
}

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

void Console::note(const std::string& message) {
  const std::lock_guard lock(mutex_);
  emit(printable(message));
}

void Console::warning(const std::string& code, const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (warnings_.size() < kMaxWarnings) warnings_.push_back({{"code", code}, {"message", message}});
  emit(paint(kYellow, "warning: ") + printable(message));
}

void Console::error(const std::string& message) {
  const std::lock_guard lock(mutex_);
  emit(paint(kRed, "error: ") + printable(message));
}

void Console::show_finding(const Json& finding) {
  const std::lock_guard lock(mutex_);
  if (!shown_.insert(text_at(finding, "code") + text_at(finding, "resource/role")).second) return;
  const auto [headline, rest] = *cut(printable(finding_text(finding)), '\n');
  emit(paint(member(finding, "severity") == "error" ? kRed : kYellow, headline) + "\n" + rest);
}

Json Console::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace sok::cli
