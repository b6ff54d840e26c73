#pragma once

#include <functional>
#include <memory>

#include "server/local_python.h"
#include "server/name_store.h"
#include "server/ready.h"

namespace sok::server {

struct UpRequest {
  plan::ServerOptions options;  // only those given explicitly
  std::string attach_app_id;
  bool replace = false;
  bool force = false;
  std::optional<int> local_port;
  std::string token_variable = kDefaultTokenVariable;
  bool prefer_direct = true;
  bool throwaway = false;  // the name will not be used again, so it claims no ports
  // Asked only when a new server has no image, for the one that matches its PySpark.
  std::function<LocalPython()> client_python;
  // Called before the first request for a new server, so that the caller can clean up after any failure.
  std::function<void(const std::string& app_id)> on_creating;
  std::function<void(const Handle&)> on_identified;
};

struct ConnectedServer {
  Handle handle;
  Json driver;
  std::unique_ptr<Link> link;
  Readiness readiness;
};

// The store of `name`; without one, of the options' name or the default. Takes the name and the namespace out
// of `options`: they say which server is meant, so they are no options to compare.
NameStore select_store(const kube::Config& cluster, const std::string& namespace_name,
                       const std::optional<std::string>& name, plan::ServerOptions& options);

// Creates the named server or attaches to it, and returns once it answers through the link.
ConnectedServer bring_up(kube::Api& api, const NameStore& store, const UpRequest& request, Progress& progress,
                         const Context& context);

struct DownRequest {
  bool force = false;
  // If set, a server with another ID is left alone.
  std::string only_app_id{};
  bool keep_name = false;  // with its stored options
};

// Deletes the named server, however far its creation got, waits until it is gone, and forgets the name.
// Gives the `deletion` of the delete document.
Json take_down(kube::Api& api, const NameStore& store, const DownRequest& request, const Context& context);

// Throws if `options` would change the running server.
void check_same_options(const NameStore& store, const NameRecord& record, const plan::ServerOptions& options);

// Throws if the server was attached and `force` is not given.
void check_may_delete(const NameStore& store, const NameRecord& record, bool force);

}  // namespace sok::server
