#include "storage/network.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/descriptor.h"

namespace sok::storage {
namespace {

constexpr const char* kWaiting = "waiting for the server's storage";

Descriptor open_socket(const HostPort& address) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found);
      code != 0)
    fail(ErrorCode::operation, "cannot find {}: {}", address.text(), gai_strerror(code));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
  Descriptor socket(::socket(found->ai_family, SOCK_STREAM, 0));
  fcntl(socket.get(), F_SETFD, FD_CLOEXEC);
  // A tunnel's port stays open through an outage, so a refusal means that it has ended.
  if (!socket || connect(socket.get(), found->ai_addr, found->ai_addrlen) != 0)
    fail(ErrorCode::operation, "cannot reach the server's storage at {}: {}", address.text(), errno_text());
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

class TcpChannel : public Channel {
 public:
  explicit TcpChannel(const HostPort& address) : socket_(open_socket(address)) {}

  void send(std::string_view bytes, const Context& context) override {
    while (!bytes.empty()) {
      wait_for(POLLOUT, context);
      const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0 && errno != EAGAIN && errno != EINTR) throw Broken("broke: " + errno_text());
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }

  void receive(std::string& bytes, const Context& context) override {
    wait_for(POLLIN, context);
    const std::size_t held = bytes.size();
    bytes.resize(held + (64 << 10));
    const ssize_t count = recv(socket_.get(), bytes.data() + held, bytes.size() - held, 0);
    if (count <= 0) throw Broken(count == 0 ? "was closed" : "broke: " + errno_text());
    bytes.resize(held + count);
  }

  [[nodiscard]] bool is_quiet() const override {
    pollfd source{socket_.get(), POLLIN, 0};
    return poll(&source, 1, 0) == 0;
  }

 private:
  void wait_for(short event, const Context& context) const {
    pollfd source{socket_.get(), event, 0};
    do {
      context.check(kWaiting);
    } while (poll(&source, 1, 100) <= 0);
  }

  Descriptor socket_;
};

class TcpNetwork : public Network {
 public:
  std::unique_ptr<Channel> dial(const HostPort& address) override {
    return std::make_unique<TcpChannel>(address);
  }
  void pause(const Context& context) override { context.sleep(500ms, kWaiting); }
  [[nodiscard]] Clock::time_point now() const override { return Clock::now(); }
};

}  // namespace

Network& tcp_network() {
  static auto* const kNetwork = new TcpNetwork;
  return *kNetwork;
}

}  // namespace sok::storage
