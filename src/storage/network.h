#pragma once

#include <memory>

#include "base/address.h"
#include "base/context.h"
#include "base/error.h"

// The boundary of this layer: bytes to and from a server's own port.
namespace sok::storage {

// The connection broke. Another may work.
class Broken : public Error {
 public:
  explicit Broken(const std::string& why)
      : Error(ErrorCode::operation, "the connection to the server's storage " + why) {}
};

class Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  // Both wait for as long as the context lets them, and throw Broken.
  virtual void send(std::string_view bytes, const Context& context) = 0;
  // Appends at least one byte.
  virtual void receive(std::string& bytes, const Context& context) = 0;
  // False once it is known to be closed, or has bytes to receive. It does not wait.
  [[nodiscard]] virtual bool is_quiet() const = 0;
};

class Network {
 public:
  Network() = default;
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  virtual ~Network() = default;

  virtual std::unique_ptr<Channel> dial(const HostPort& address) = 0;
  // Between two tries during an outage.
  virtual void pause(const Context& context) = 0;
  [[nodiscard]] virtual Clock::time_point now() const = 0;
};

Network& tcp_network();

}  // namespace sok::storage
