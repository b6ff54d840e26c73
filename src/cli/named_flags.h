#pragma once

#include "cli/invocation.h"
#include "server/named.h"

// What `up` and `run` share.
namespace sok::cli {

Option name_argument();
Options up_flags();

class NamedServer {
 public:
  explicit NamedServer(Invocation& call);

  // Creates or attaches, compares `python` with the server, and fills the document.
  server::ConnectedServer connect(const std::string& python);

  [[nodiscard]] const server::NameStore& store() const { return store_; }
  // The ID of the server that connect() began to create; empty if it attached.
  [[nodiscard]] const std::string& created_app_id() const { return created_app_id_; }
  server::UpRequest& request() { return request_; }

 private:
  Invocation& call_;
  server::UpRequest request_;
  server::NameStore store_;
  std::string created_app_id_;
};

}  // namespace sok::cli
