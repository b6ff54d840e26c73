#pragma once

#include <memory>

#include "kube/http.h"

namespace sok::kube {

// Carries one request to the API server, with no retry. Unit tests put a scripted cluster here.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual Response send(const Request& request, const CredentialPtr& credential, const Context& context) = 0;
  // After status 101, `stream` holds the connection.
  virtual Response upgrade(const std::string& path, const Strings& headers, const CredentialPtr& credential,
                           const Context& context, std::unique_ptr<HttpConnection>& stream) = 0;
};

// It keeps a few connections open. `config` must outlive it.
std::unique_ptr<Transport> http_transport(const Config& config);

}  // namespace sok::kube
