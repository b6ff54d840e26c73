#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "base/context.h"
#include "kube/config.h"

namespace sok::kube {

// What one request presents. It lives in memory only.
struct Credential {
  std::string authorization;
  std::string certificate;
  std::string key;
  std::optional<std::int64_t> expires_at;
  bool interactive = false;
};
using CredentialPtr = std::shared_ptr<const Credential>;

// Hands out the user's current credential to any thread, and renews it when it has expired.
class Credentials {
 public:
  explicit Credentials(User user) : user_(std::move(user)) {}

  CredentialPtr current(const Context& context);
  // Drops a credential that the server refused. False if asking again cannot give another.
  bool discard(const CredentialPtr& refused, const Context& context);

 private:
  [[nodiscard]] bool uses_plugin() const;
  [[nodiscard]] bool uses_files() const;
  [[nodiscard]] std::unique_lock<std::mutex> lock(const Context& context);
  void read_files();
  Credential obtain(const Context& context);

  User user_;  // holds what the files last held
  std::mutex mutex_;
  CredentialPtr cached_;
};

}  // namespace sok::kube
