#include "kube/tunnel.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace sok::kube {
namespace {

// Further connections wait in the listen queue. Each one costs a thread and five descriptors.
constexpr std::size_t kMaxConnections = 128;

void enable(int fd, int level, int option) {
  const int on = 1;
  setsockopt(fd, level, option, &on, sizeof on);
}

void make_private_and_nonblocking(int fd) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  fcntl(fd, F_SETFL, O_NONBLOCK);
}

// Port scanners and impatient clients leave before there is any reason to dial.
bool already_closed(int fd) {
  char byte = 0;
  const ssize_t count = recv(fd, &byte, 1, MSG_PEEK);
  return count == 0 || (count < 0 && errno == ECONNRESET);
}

}  // namespace

std::optional<Listener> listen_on_loopback(int port) {
  Descriptor fd(socket(AF_INET, SOCK_STREAM, 0));
  make_private_and_nonblocking(fd.get());
  enable(fd.get(), SOL_SOCKET, SO_REUSEADDR);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  socklen_t length = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(fd.get(), generic, length) != 0 || listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), generic, &length) != 0) {
    if (errno == EADDRINUSE) return std::nullopt;
    fail(ErrorCode::operation, "cannot listen on 127.0.0.1:{}: {}", port, errno_text());
  }
  return Listener{std::move(fd), ntohs(address.sin_port)};
}

Tunnel::Tunnel(Api& api, PodPort target, Listener listener, Admission admission, OnFailure on_failure)
    : api_(api),
      target_(std::move(target)),
      listener_(std::move(listener)),
      admission_(std::move(admission)),
      on_failure_(std::move(on_failure)),
      acceptor_([this](const std::stop_token& stop) { accept_connections(stop); }) {}

void Tunnel::accept_connections(const std::stop_token& stop) {
  const auto wake = [this] { write_all(wake_.write_end.get(), "!"); };
  const std::stop_callback on_stop(stop, wake);
  std::list<Connection> connections;
  while (!stop.stop_requested()) {
    connections.remove_if([](const Connection& connection) { return connection.finished.load(); });
    std::array<pollfd, 2> sources = {
        {{wake_.read_end.get(), POLLIN, 0},
         {connections.size() < kMaxConnections ? listener_.socket.get() : -1, POLLIN, 0}}};
    if (poll(sources.data(), sources.size(), -1) <= 0) continue;
    std::array<char, 256> wakes{};
    if (sources[0].revents != 0 && read(sources[0].fd, wakes.data(), wakes.size()) > 0) continue;

    Descriptor socket(accept(listener_.socket.get(), nullptr, nullptr));
    if (!socket) {
      if (errno == EMFILE || errno == ENFILE) std::this_thread::sleep_for(100ms);
      continue;
    }
    Connection& connection = connections.emplace_back();
    try {
      connection.thread = std::jthread([&, socket = std::move(socket)]() mutable {
        serve(Descriptor(std::move(socket)), stop);
        connection.finished = true;
        wake();
      });
    } catch (const std::system_error&) {  // out of threads: the client sees a closed socket, and retries
      connection.finished = true;
    }
  }
}

void Tunnel::serve(const Descriptor& socket, const std::stop_token& stop) {
  make_private_and_nonblocking(socket.get());
  enable(socket.get(), IPPROTO_TCP, TCP_NODELAY);
  if (already_closed(socket.get())) return;
  try {
    if (!admission_.admit(socket.get(), Context(stop))) return;
    const std::string complaint = forward_connection(api_, target_, socket.get(), Context(stop));
    if (contains(complaint, "connection refused")) {
      ++refusals_;
    } else if (!complaint.empty()) {
      on_failure_(Error(ErrorCode::operation, complaint));
    }
  } catch (const Error& error) {
    on_failure_(error);
  } catch (const Interrupted&) {
    // The tunnel is closing.
  }
}

}  // namespace sok::kube
