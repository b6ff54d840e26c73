#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "base/descriptor.h"
#include "kube/admission.h"
#include "kube/port_forward.h"

namespace sok::kube {

// A listening socket on 127.0.0.1.
struct Listener {
  Descriptor socket;
  int port = 0;
};

// Port 0 takes any free port. Gives nothing if the port is in use.
std::optional<Listener> listen_on_loopback(int port);

// Forwards every connection to a local port to a pod. The port stays open whatever happens upstream.
class Tunnel {
 public:
  // Called from the tunnel's threads when a connection could not be forwarded.
  using OnFailure = std::function<void(const Error&)>;

  Tunnel(Api& api, PodPort target, Listener listener, Admission admission, OnFailure on_failure);

  [[nodiscard]] int port() const { return listener_.port; }
  // How often the node found nothing listening in the pod. That is usual while a server starts.
  [[nodiscard]] int refusals() const { return refusals_; }

 private:
  struct Connection {
    std::atomic<bool> finished = false;
    std::jthread thread;
  };

  void accept_connections(const std::stop_token& stop);
  void serve(const Descriptor& socket, const std::stop_token& stop);

  Api& api_;
  PodPort target_;
  Listener listener_;
  Admission admission_;
  OnFailure on_failure_;
  std::atomic<int> refusals_ = 0;
  Pipe wake_;
  std::jthread acceptor_;  // last, so that it ends before the rest
};

}  // namespace sok::kube
