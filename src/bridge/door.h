#pragma once

#include <functional>
#include <thread>

#include "base/descriptor.h"

namespace sok::bridge {

// Lets further requests into a process that holds a tunnel. Each comes over a Unix socket as three
// descriptors, so it has a talk of its own, just as it would with a process of its own.
class Door {
 public:
  struct Guest {
    Descriptor input;
    Descriptor output;
    Descriptor working_folder;
  };
  using Serve = std::function<void(Guest, const std::stop_token&)>;

  // Serves each guest on a thread of its own. When the door goes, it interrupts them and waits for them.
  Door(int socket, Serve serve);

 private:
  void admit_all(const std::stop_token& stop) const;

  int socket_;
  Serve serve_;
  Pipe wake_;
  std::jthread thread_;
};

}  // namespace sok::bridge
