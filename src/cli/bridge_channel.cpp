#include "cli/bridge_channel.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/files.h"
#include "cli/console.h"
#include "plan/settings.h"

namespace sok::cli {
namespace {

constexpr std::size_t kMaxRequestBytes = 4 * kMiB;
constexpr int kCallerCheckMillis = 500;

StringMap python_keywords() {
  StringMap keywords = {{"--replace", "replace=True"},  {"--force", "force=True"},
                        {"--attach", "attach"},         {"--local-port", "local_port"},
                        {"--kubeconfig", "kubeconfig"}, {"--context", "context"},
                        {"--timeout", "timeout"},       {"--profile", "profile"}};
  for (const plan::Setting& setting : plan::settings())
    keywords[setting.flag] = replace_all(setting.key, "/", ".");
  return keywords;
}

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

Json BridgeChannel::read_request() {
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
void BridgeChannel::watch_caller(pid_t caller, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { write_all(wake_.write_end.get(), "!"); });
  std::array<pollfd, 2> sources = {{{input_.get(), POLLIN, 0}, {wake_.read_end.get(), POLLIN, 0}}};
  while (poll(sources.data(), sources.size(), kCallerCheckMillis) <= 0 && getppid() == caller) {
  }
  signals_.interrupt();
}

void BridgeChannel::send(const char* event, Json fields) {
  fields["event"] = event;
  const std::lock_guard lock(mutex_);
  write_all(STDOUT_FILENO, dump(fields) + "\n");
}

void BridgeChannel::stop_blocking() {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(fd) == 0) fcntl(fd, F_SETFL, O_NONBLOCK);  // a terminal's mode is shared with the caller
  }
}

void BridgeChannel::stage(const std::string& name) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(stage_, name) == name) return;
  }
  send("stage", {{"message", name}});
}

void BridgeChannel::finding(const diagnosis::Finding& finding) {
  send("finding", {{"message", printable(finding_text(finding.to_json()))}});
}

void BridgeChannel::note(const std::string& message) {
  send("note", {{"message", in_python_terms(message)}});
}

void BridgeChannel::warning(const std::string& code, const std::string& message) {
  const Json warning = {{"code", code}, {"message", in_python_terms(message)}};
  send("warning", warning);
  const std::lock_guard lock(mutex_);
  if (find_by(warnings_, "code", code).is_null()) warnings_.push_back(warning);
}

Json BridgeChannel::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

std::string in_python_terms(const std::string& message) {
  static const StringMap kKeywords = python_keywords();
  std::string text = printable(message);
  for (const char* yaml_hint : {", with one `- item` a line", ", with one `key: value` a line"})
    text = replace_all(text, yaml_hint, "");
  std::string result;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = start + 1;
    if (text[start] == '"' || text[start] == '`') {
      end = std::min(text.find(text[start], end), text.size() - 1) + 1;
    } else if (text.compare(start, 13, "spark-on-k8s ") == 0) {
      end = std::min(text.find('\n', start), text.size());
    } else if (text.compare(start, 2, "--") == 0) {
      end = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", start), text.size());
    }
    const std::string piece = text.substr(start, end - start);
    result += kKeywords.contains(piece) ? kKeywords.at(piece) : piece;
  }
  return result;
}

}  // namespace sok::cli
