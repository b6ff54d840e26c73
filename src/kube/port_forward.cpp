#include "kube/port_forward.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <thread>

#include "base/encoding.h"
#include "kube/websocket.h"

namespace sok::kube {
namespace {

constexpr std::size_t kChunkBytes = 64 << 10;
constexpr std::size_t kMaxChunkBytes = 256 << 10;
constexpr std::size_t kBulkBytes = 16 << 10;
constexpr auto kBulkPause = 300us;
constexpr Millis kDialLimit = 15s;
// Load balancers cut silent connections after as little as 60 s.
constexpr Millis kKeepAliveInterval = 10s;

// Bytes on their way out. Nothing is added until it is empty: that is the back-pressure, and TLS
// needs a retried write to be the same bytes.
struct Outbox {
  std::string bytes;
  std::size_t sent = 0;

  [[nodiscard]] bool empty() const { return bytes.empty(); }
  [[nodiscard]] std::string_view rest() const { return std::string_view(bytes).substr(sent); }
  void advance(std::size_t count) {
    sent += count;
    if (sent < bytes.size()) return;
    bytes.clear();
    sent = 0;
  }
};

// Speaks v4.channel.k8s.io: a message's first byte is its channel (0 data, 1 errors), and each
// channel begins with two bytes that repeat the port.
class Relay {
 public:
  Relay(HttpConnection& upstream, int local) : upstream_(upstream), local_(local) {}

  std::string run(const Context& context) {
    const std::stop_callback wake(context.stop(), [&] { shutdown(local_, SHUT_RDWR); });
    const int upstream_socket = upstream_.socket();
    while (!context.stop().stop_requested()) {
      const std::size_t received = receive();
      const bool delivered = deliver();
      const bool sent = send_up();
      if (local_failed_ || (upstream_ended_ && to_local_.empty()) || (local_ended_ && to_upstream_.empty()))
        break;
      // In a download, a moment's pause lets messages gather, and spares every hop a wake-up for each.
      if (received >= kBulkBytes && received < scratch_.size()) std::this_thread::sleep_for(kBulkPause);
      if (received > 0 || delivered || sent) continue;
      std::array<pollfd, 2> sockets = {
          {{local_, events(to_upstream_.empty() && !local_ended_ && !upstream_ended_, !to_local_.empty()), 0},
           {upstream_ended_ ? -1 : upstream_socket, events(to_local_.empty(), !to_upstream_.empty()), 0}}};
      poll(sockets.data(), sockets.size(), static_cast<int>(kKeepAliveInterval.count() / 2));
      // These are reported even for a socket that back-pressure keeps us from reading.
      if ((sockets[0].revents & (POLLERR | POLLHUP)) != 0) break;
      if ((sockets[1].revents & (POLLERR | POLLHUP)) != 0 && !to_local_.empty()) break;
    }
    return complaint_;
  }

 private:
  static short events(bool read, bool write) {
    return static_cast<short>((read ? POLLIN : 0) | (write ? POLLOUT : 0));
  }
  static bool would_block() { return errno == EAGAIN || errno == EINTR; }

  std::size_t receive() {
    if (!to_local_.empty() || upstream_ended_) return 0;
    std::size_t filled = 0;
    for (std::size_t count = 1; count > 0 && filled < scratch_.size(); filled += count) {
      const auto result = upstream_.read_some(scratch_.data() + filled, scratch_.size() - filled);
      upstream_ended_ = !result;
      count = result.value_or(0);
    }
    if (!frames_.read({scratch_.data(), filled},
                      [&](std::string_view piece, bool starts) { take(piece, starts); }))
      upstream_ended_ = true;
    // A connection earns a larger buffer by filling this one, so the many quiet ones stay small.
    if (filled == scratch_.size()) scratch_.resize(std::min(2 * filled, kMaxChunkBytes));
    return filled;
  }

  bool deliver() {
    if (to_local_.empty()) return false;
    const ssize_t count = send(local_, to_local_.rest().data(), to_local_.rest().size(), MSG_NOSIGNAL);
    local_failed_ = count < 0 && !would_block();
    if (count > 0) to_local_.advance(count);
    return count > 0;
  }

  bool send_up() {
    if (upstream_ended_) return false;
    if (to_upstream_.empty() && !local_ended_) {
      scratch_[0] = 0;
      const ssize_t count = recv(local_, scratch_.data() + 1, scratch_.size() - 1, 0);
      local_ended_ = count == 0 || (count < 0 && !would_block());
      // An empty message resets the kubelet's idle timer, which a ping does not.
      if (count > 0 || Clock::now() - last_sent_ >= kKeepAliveInterval) {
        append_binary_message(to_upstream_.bytes,
                              {scratch_.data(), count > 0 ? static_cast<std::size_t>(count) + 1 : 0});
        last_sent_ = Clock::now();
      }
      to_upstream_.bytes += frames_.take_pong();
    }
    if (to_upstream_.empty()) return false;
    const auto count = upstream_.write_some(to_upstream_.rest());
    if (!count) upstream_ended_ = true;
    to_upstream_.advance(count.value_or(0));
    return count.value_or(0) > 0;
  }

  void take(std::string_view data, bool starts_message) {
    if (starts_message) {
      channel_ = static_cast<unsigned char>(data[0]);
      data.remove_prefix(1);
    }
    if (channel_ != 0 && channel_ != 1) return;
    const std::size_t skipped = std::min(preamble_left_.at(channel_), data.size());
    preamble_left_.at(channel_) -= skipped;
    data.remove_prefix(skipped);
    if (channel_ == 0) {
      to_local_.bytes += data;
    } else if (!data.empty()) {
      complaint_ = shorten(complaint_.append(data), 1000);
      upstream_ended_ = true;
    }
  }

  HttpConnection& upstream_;
  int local_;
  FrameReader frames_;
  std::string scratch_ = std::string(kChunkBytes, '\0');
  Outbox to_local_;
  Outbox to_upstream_;
  std::string complaint_;
  std::array<std::size_t, 2> preamble_left_{2, 2};
  int channel_ = -1;
  bool upstream_ended_ = false;
  bool local_ended_ = false;
  bool local_failed_ = false;
  Clock::time_point last_sent_ = Clock::now();
};

}  // namespace

std::string forward_connection(Api& api, const PodPort& target, int local_socket, const Context& context) {
  const Context dialing = context.within(kDialLimit);
  const Collection collection = pods(target.namespace_name);
  const auto upstream = api.upgrade(
      fmt::format("{}/portforward?ports={}", collection.path(target.pod), target.port),
      {"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13",
       "Sec-WebSocket-Protocol: v4.channel.k8s.io", "Sec-WebSocket-Key: " + base64_encode(random_bytes(16))},
      dialing);
  // The stream was opened by name. Checked afterwards, and before any data, the UID proves which pod has it.
  if (uid_of(api.get(collection, target.pod, dialing)) != target.uid) {
    fail(ErrorCode::ownership, "pod {} is gone or has been replaced, so the connection was not forwarded",
         target.pod);
  }
  return Relay(*upstream, local_socket).run(context);
}

}  // namespace sok::kube
