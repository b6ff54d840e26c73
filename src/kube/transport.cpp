#include "kube/transport.h"

#include <mutex>
#include <vector>

namespace sok::kube {
namespace {

constexpr std::size_t kMaxIdleConnections = 4;

class HttpTransport : public Transport {
 public:
  explicit HttpTransport(const Config& config) : config_(config) {}

  Response send(const Request& request, const CredentialPtr& credential, const Context& context) override {
    std::unique_ptr<HttpConnection> connection = take_idle(credential);
    if (!connection) connection = std::make_unique<HttpConnection>(config_, credential);
    Response response = connection->send(request, context);
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMaxIdleConnections) idle_.push_back(std::move(connection));
    return response;
  }

  Response upgrade(const std::string& path, const Strings& headers, const CredentialPtr& credential,
                   const Context& context, std::unique_ptr<HttpConnection>& stream) override {
    stream = std::make_unique<HttpConnection>(config_, credential);
    return stream->upgrade(path, headers, context);
  }

 private:
  std::unique_ptr<HttpConnection> take_idle(const CredentialPtr& credential) {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [&](const auto& old) { return old->credential() != credential; });
    if (idle_.empty()) return nullptr;
    std::unique_ptr<HttpConnection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  const Config& config_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<HttpConnection>> idle_;
};

}  // namespace

std::unique_ptr<Transport> http_transport(const Config& config) {
  return std::make_unique<HttpTransport>(config);
}

}  // namespace sok::kube
