#include "storage/connection.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

namespace sok::storage {
namespace {

// As long as PySpark keeps trying.
constexpr Millis kOutageLimit = 10min;
// A tunnel gives up on a silent link sooner than this, so a try that lasts longer has reached the server.
constexpr Millis kLastingTry = 60s;

Descriptor dial(const HostPort& address) {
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

}  // namespace

Connection::Connection(const HostPort& address, const std::string& greeting, Context context)
    : socket_(dial(address)), context_(std::move(context)), outgoing_(greeting + "\n") {}

Connection& Connection::ask(Request request, const std::string& location) {
  return put_number(static_cast<int>(request), 1).put_text(location);
}

Connection& Connection::put_number(std::int64_t value, int bytes) {
  for (int shift = 8 * (bytes - 1); shift >= 0; shift -= 8) outgoing_ += static_cast<char>(value >> shift);
  return *this;
}

Connection& Connection::put_text(std::string_view text) {
  return put_number(static_cast<std::int64_t>(text.size()), 4).put_bytes(text);
}

Connection& Connection::put_bytes(std::string_view bytes) {
  if (outgoing_.append(bytes).size() >= kChunkBytes) flush();
  return *this;
}

void Connection::wait_for(short event) {
  pollfd source{socket_.get(), event, 0};
  do {
    context_.check("waiting for the server's storage");
  } while (poll(&source, 1, 100) <= 0);
}

void Connection::flush() {
  for (std::string_view rest = outgoing_; !rest.empty();) {
    wait_for(POLLOUT);
    const ssize_t count = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN && errno != EINTR) throw Broken("broke: " + errno_text());
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  outgoing_.clear();
}

std::string_view Connection::bytes(std::size_t count) {
  flush();
  while (incoming_.size() - consumed_ < count) {
    incoming_.erase(0, std::exchange(consumed_, 0));
    const std::size_t held = incoming_.size();
    wait_for(POLLIN);
    incoming_.resize(held + (64 << 10));
    const ssize_t received = recv(socket_.get(), incoming_.data() + held, incoming_.size() - held, 0);
    if (received <= 0) throw Broken(received == 0 ? "was closed" : "broke: " + errno_text());
    incoming_.resize(held + received);
  }
  return std::string_view(incoming_).substr(std::exchange(consumed_, consumed_ + count), count);
}

std::int64_t Connection::number(int bytes) {
  std::uint64_t value = 0;
  for (const char byte : this->bytes(bytes)) value = value << 8U | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(value);
}

std::string Connection::text() {
  const std::int64_t length = number(4);
  if (length > protocol::limit::kLongestText)
    fail(ErrorCode::operation, "the server's storage sent a text of {} bytes", length);
  return std::string(bytes(length));
}

Status Connection::status(const std::string& location) {
  const auto answer = static_cast<Status>(number(1));
  if (answer >= Status::failed) fail(ErrorCode::operation, "{}: {}", location, text());
  return answer;
}

void Connection::expect_ok(const std::string& location) {
  const Status answer = status(location);
  if (answer == Status::not_found) fail(ErrorCode::not_found, "{} does not exist", location);
  if (answer == Status::exists) fail(ErrorCode::operation, "{} already exists", location);
}

std::vector<Entry> Connection::entries(const std::string& location) {
  std::vector<Entry> all;
  if (status(location) != Status::ok) return all;
  while (number(1) != 0) all.push_back({text(), number(1) != 0, number(8), number(8)});
  return all;
}

void outlast_outages(const Access& access, const Context& context, const std::function<void()>& work) {
  for (auto last_good = Clock::now();; context.sleep(500ms, "waiting for the server's storage")) {
    const auto start = Clock::now();
    try {
      return work();
    } catch (const Broken&) {
      if (Clock::now() - start > kLastingTry) last_good = Clock::now();
      if (Clock::now() - last_good > kOutageLimit) throw;
    }
    if (access.check_hope) access.check_hope();
  }
}

void with_connection(const Access& access, const Context& context,
                     const std::function<void(Connection&, const Facts&)>& work) {
  outlast_outages(access, context, [&] {
    Connection connection(access.address, fmt::format("{} {}", protocol::greeting::kStorage, access.secret), context);
    Facts facts{connection.number(1) != 0, connection.number(1) != 0, split(connection.text(), ':')};
    std::erase(facts.shared_paths, "");
    work(connection, facts);
  });
}

}  // namespace sok::storage
