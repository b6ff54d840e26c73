#pragma once

#include "kube/tunnel.h"
#include "operations/call.h"

namespace sok::operations {

// Spark's history server on a name's disk, and a tunnel to it. Its pod goes with this object.
class History {
 public:
  History(Call& call, const std::optional<std::string>& name, const std::string& namespace_name);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  [[nodiscard]] std::string url() const;
  // Returns when the pod has ended. Only an interruption throws.
  void hold();

 private:
  void wait_until_it_serves(const Context& context);
  void remove_pod();

  Call& call_;
  server::Driver pod_;
  std::optional<kube::Tunnel> tunnel_;
};

// The disk must be free for a new server, or for its deletion.
void close_history(kube::Api& api, const std::string& namespace_name, const std::string& claim,
                   const Context& context);

}  // namespace sok::operations
