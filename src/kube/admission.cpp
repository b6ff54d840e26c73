#include "kube/admission.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/address.h"
#include "base/descriptor.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"
#include "platform/platform.h"

namespace sok::kube {
namespace {

constexpr std::size_t kMaxHeadBytes = 32 << 10;
// A browser opens connections ahead of need.
constexpr Millis kRequestPatience = 60s;

// Root can read the owner's kubeconfig anyway, and relays such as WSL's run as root.
bool check_user(int socket) {
  sockaddr_in ours{};
  sockaddr_in theirs{};
  socklen_t length = sizeof ours;
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&ours), &length) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr*>(&theirs), &length) != 0)
    return false;
  const platform::Owner owner = platform::owner_of_connection(theirs, ours);
  if (owner.kind == platform::Owner::unknown)
    fail(ErrorCode::operation, "the system does not tell whose it is ({}); {share-tunnel} admits every user",
         errno_text());
  if (owner.kind == platform::Owner::known && owner.user != geteuid() && owner.user != 0)
    fail(ErrorCode::operation,
         "it came from user {}, and the tunnel is yours alone; {share-tunnel} admits every user", owner.user);
  return owner.kind == platform::Owner::known;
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

std::string header_in(const std::string& head, const std::string& name) {
  const std::size_t start = lowercase(head).find("\n" + name + ":");
  return start == std::string::npos
             ? ""
             : std::string(trim(split(head.substr(start + name.size() + 2), '\n').front()));
}

void answer(int socket, const std::string& status_and_headers, const std::string& body) {
  std::string unread(kMaxHeadBytes, '\0');
  recv(socket, unread.data(), unread.size(), 0);  // or closing would reset the connection before the answer
  const std::string whole = fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
      status_and_headers, body.size(), body);
  send(socket, whole.data(), whole.size(), MSG_NOSIGNAL);
}

// Spark's scripts take the word after /proxy/ for the application's ID, as it is under YARN. The hub has the
// port there.
bool redirect_for_hub(int socket, const std::string& head, const std::string& prefix, std::string app_id) {
  const std::string mistaken = "GET /api/v1/applications/" + prefix.substr(prefix.rfind('/') + 1) + "/";
  if (!head.starts_with(mistaken)) return false;
  const std::string page = header_in(head, "referer");
  if (const auto at = page.find(prefix + "/history/"); at != std::string::npos)
    app_id = split(page.substr(at + prefix.size()), '/').at(2);
  const std::string rest =
      head.substr(mistaken.size(), head.find_first_of(" \r\n", mistaken.size()) - mistaken.size());
  // A relative address, since only some releases of the proxy put their prefix before an absolute one.
  std::string up = "../";
  for (const char c : rest.substr(0, rest.find('?'))) up += c == '/' ? "../" : "";
  answer(socket, fmt::format("307 Temporary Redirect\r\nLocation: {}{}/{}", up, percent_encode(app_id), rest),
         "");
  return true;
}

// Any site can point its own name at 127.0.0.1, and its pages would then count as the same origin. A browser
// uses a connection for one origin only, so the first request speaks for the rest.
bool check_request(int socket, const std::string& app_id, const Context& context) {
  const std::optional<std::string> head = peek_request_head(socket, context);
  if (!head) return false;
  // jupyter-server-proxy has checked the user's login, and passes the hub's own host on.
  const std::string hub = environment("JUPYTERHUB_SERVICE_PREFIX");
  const std::string prefix = header_in(*head, "x-forwarded-context");
  if (!hub.empty() && prefix.starts_with(hub + "proxy/"))
    return !redirect_for_hub(socket, *head, prefix, app_id);
  const std::string host = lowercase(header_in(*head, "host"));
  if (const auto address = parse_host_port(host); host.empty() || (address && is_loopback(address->host)))
    return true;
  answer(socket, "403 Forbidden", "This tunnel answers only to 127.0.0.1 and localhost.\n");
  fail(ErrorCode::operation, "it asked for the host \"{}\", and the tunnel answers only to loopback",
       shorten(host, 100));
}

}  // namespace

bool Admission::admit(int socket, const Context& context) const {
  return (any_user || check_user(socket)) && (!serves_web_pages || check_request(socket, app_id, context));
}

}  // namespace sok::kube
