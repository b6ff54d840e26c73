#include "kube/admission.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/address.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/local_peer.h"
#include "base/text.h"

namespace sok::kube {
namespace {

constexpr std::size_t kMaxHeadBytes = 32 << 10;
// A browser opens connections ahead of need.
constexpr Millis kRequestPatience = 60s;

// Root can read the owner's kubeconfig anyway, and relays such as WSL's run as root.
bool check_user(int socket) {
  const std::optional<uid_t> user = user_at_other_end(socket);
  if (user && *user != geteuid() && *user != 0) {
    fail(ErrorCode::operation,
         "it came from user {}, and the tunnel is yours alone; {share-tunnel} admits every user", *user);
  }
  return user.has_value();
}

std::optional<std::string> peek_request_head(int socket, const Context& context) {
  std::string head(kMaxHeadBytes, '\0');
  for (const Context patience = context.within(kRequestPatience);
       !patience.expired() && !context.stop().stop_requested();) {
    pollfd source{socket, POLLIN, 0};
    if (poll(&source, 1, 100) <= 0) continue;
    const ssize_t count = recv(socket, head.data(), head.size(), MSG_PEEK);
    if (count <= 0) break;
    const std::string_view seen(head.data(), count);
    if (const auto end = std::min(seen.find("\r\n\r\n"), seen.find("\n\n")); end != std::string_view::npos)
      return std::string(seen.substr(0, end));
    if (seen.size() == head.size()) break;
    context.sleep(20ms, "reading a request");  // what was peeked at stays readable, so poll would not wait
  }
  return std::nullopt;
}

// Any site can point its own name at 127.0.0.1, and its pages would then count as the same origin. A browser
// uses a connection for one origin only, so the first request speaks for the rest.
bool check_host(int socket, const Context& context) {
  const std::optional<std::string> head = peek_request_head(socket, context);
  for (const std::string& line : split(lowercase(head.value_or("")), '\n')) {
    if (!line.starts_with("host:")) continue;
    const std::string_view given = trim(std::string_view(line).substr(5));
    if (const auto address = parse_host_port(given); address && is_loopback(address->host)) continue;
    std::string unread(kMaxHeadBytes, '\0');
    recv(socket, unread.data(), unread.size(), 0);  // or closing would reset the connection before the answer
    const std::string_view answer =
        "HTTP/1.1 403 Forbidden\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
        "This tunnel answers only to 127.0.0.1 and localhost.\n";
    send(socket, answer.data(), answer.size(), MSG_NOSIGNAL);
    fail(ErrorCode::operation, "it asked for the host \"{}\", and the tunnel answers only to loopback",
         shorten(given, 100));
  }
  return head.has_value();
}

}  // namespace

bool Admission::admit(int socket, const Context& context) const {
  return (any_user || check_user(socket)) && (!serves_web_pages || check_host(socket, context));
}

}  // namespace sok::kube
