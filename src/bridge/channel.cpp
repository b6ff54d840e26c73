#include "bridge/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/files.h"
#include "output/documents.h"

namespace sok::bridge {
namespace {

constexpr std::size_t kMaxRequestBytes = 4 * kMiB;
constexpr int kCallerCheckMillis = 500;

// Gives the line, and whether anything followed it.
std::pair<std::string, bool> read_request_line() {
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (!contains(bytes, "\n")) {
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count <= 0) throw Interrupted();
    bytes.append(buffer.data(), count);
    if (bytes.size() > kMaxRequestBytes) fail_usage("the arguments are over the limit of 4 MiB");
  }
  const auto end = bytes.find('\n');
  return {bytes.substr(0, end), end + 1 < bytes.size()};
}

}  // namespace

Json Channel::read_request() {
  const pid_t caller = getppid();
  const auto [line, more] = read_request_line();
  if (more) throw Interrupted();
  Json request = try_parse_json(line);
  if (!request.is_object()) fail_usage("the arguments hold text that is not Unicode, or nest too deep");

  // Standard input is free for the caller's terminal, which a login plugin may need.
  input_ = Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (const Json& terminal = member(request, "terminal"); terminal.is_number_integer())
    dup2(Descriptor(terminal.get<int>()).get(), STDIN_FILENO);
  watcher_ = std::jthread([this, caller](const std::stop_token& stop) { watch_caller(caller, stop); });
  return request;
}

// A child that the caller forked keeps the pipe open, so its end is not sign enough.
void Channel::watch_caller(pid_t caller, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { write_all(wake_.write_end.get(), "!"); });
  std::array<pollfd, 2> sources = {{{input_.get(), POLLIN, 0}, {wake_.read_end.get(), POLLIN, 0}}};
  while (poll(sources.data(), sources.size(), kCallerCheckMillis) <= 0 && getppid() == caller) {
  }
  caller_died_ = (sources[0].revents & POLLIN) == 0 && sources[1].revents == 0;
  stop_.request_stop();
}

void Channel::send(const char* event, Json fields) {
  fields["event"] = event;
  const std::lock_guard lock(mutex_);
  write_all(STDOUT_FILENO, dump(fields) + "\n");
}

void Channel::stop_blocking() {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(fd) == 0) fcntl(fd, F_SETFL, O_NONBLOCK);  // a terminal's mode is shared with the caller
  }
}

void Channel::stage(const std::string& name) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(stage_, name) == name) return;
  }
  send("stage", {{"message", name}});
}

void Channel::finding(const diagnosis::Finding& finding) {
  send("finding", {{"message", printable(output::finding_text(finding, words_))}});
}

void Channel::note(const Message& message) { send("note", {{"message", printable(message.in(words_))}}); }

void Channel::warning(const std::string& code, const Message& message) {
  const Json warning = {{"code", code}, {"message", printable(message.in(words_))}};
  send("warning", warning);
  const std::lock_guard lock(mutex_);
  if (find_by(warnings_, "code", code).is_null()) warnings_.push_back(warning);
}

Json Channel::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace sok::bridge
