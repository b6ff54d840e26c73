#pragma once

#include "cli/bridge_channel.h"
#include "cli/invocation.h"
#include "plan/options.h"
#include "server/handle.h"
#include "server/local_python.h"

namespace sok::cli {

// One request of the Python package.
struct BridgeCall {
  const Json& request;
  Invocation& invocation;  // with the request's kubeconfig, context, namespace and timeout
  BridgeChannel& channel;
  // The fields of the result. An error carries them too, so that it keeps what is known.
  Json& result;
  bool answered = false;

  [[nodiscard]] std::string text(const std::string& key) const { return text_at(request, key); }
  [[nodiscard]] bool flag(const std::string& key) const { return member(request, key) == true; }
  [[nodiscard]] plan::ServerOptions options() const;
  [[nodiscard]] server::LocalPython python() const;
  [[nodiscard]] std::string token_variable() const;
  // The request's server, which also goes into the result.
  server::Handle handle();
  // Logs in, then starts the clock.
  Context cluster_context(Millis usual_timeout);
  void answer();
};

// Named servers and tunnels. `up` and `tunnel` answer, then hold the link until the server stops.
void bridge_locate(BridgeCall& call);
void bridge_up(BridgeCall& call);
void bridge_down(BridgeCall& call);
void bridge_tunnel(BridgeCall& call);

}  // namespace sok::cli
