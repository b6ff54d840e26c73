#include "cli/terminal/signals.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace sok::cli {
namespace {

struct Notice {
  int signal;  // 0 ends the dispatcher
  bool from_terminal;
};

std::atomic<int> notice_fd = -1;

void post(Notice notice) {
  const int saved = errno;
  [[maybe_unused]] const ssize_t written = write(notice_fd, &notice, sizeof notice);
  errno = saved;
}

void on_signal(int signal, siginfo_t* info, void* /*unused*/) {
  post({signal, signal == SIGINT && info->si_code != SI_USER});
}

}  // namespace

Signals::Signals() : thread_([this] { dispatch(); }) {
  notice_fd = pipe_.write_end.get();
  struct sigaction action {};
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);

  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO;  // no SA_RESTART, so that Ctrl-C ends a read of standard input
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // unless under nohup
}

Signals::~Signals() {
  post({0, false});
  notice_fd = -1;
}

void Signals::dispatch() {
  for (Notice notice{};;) {
    if (read(pipe_.read_end.get(), &notice, sizeof notice) != sizeof notice) continue;
    if (notice.signal == 0) return;
    if (notice.signal != SIGINT) asked_to_end_ = true;
    const std::lock_guard lock(mutex_);
    if (child_ != 0) {
      // The terminal signals the child itself, and a second Ctrl-C means more to Jupyter than the first.
      if (!notice.from_terminal) kill(child_, notice.signal);
    } else if (!stop_.request_stop() && ++unheeded_ >= 2) {
      _exit(130);  // something that cannot be interrupted is blocking, such as a full pipe
    }
  }
}

std::stop_token Signals::token() {
  const std::lock_guard lock(mutex_);
  return stop_.get_token();
}

void Signals::rearm() {
  const std::lock_guard lock(mutex_);
  stop_ = std::stop_source();
  unheeded_ = 0;
}

void Signals::forward_to(pid_t child) {
  const std::lock_guard lock(mutex_);
  child_ = child;
  if (child != 0 && stop_.stop_requested()) kill(child, SIGINT);  // it came while the child was being started
}

}  // namespace sok::cli
