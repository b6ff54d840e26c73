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

  // The command that ends the user's part in the server, with a few words before it.
  [[nodiscard]] std::string how_to_leave() const;
  // Deletes the server that connect() began to create. A name that was known before keeps its options.
  [[nodiscard]] Json remove_created(const Context& context) const;

  [[nodiscard]] const server::NameStore& store() const { return store_; }
  // The ID of the server that connect() began to create; empty if it attached.
  [[nodiscard]] const std::string& created_app_id() const { return created_app_id_; }
  server::UpRequest& request() { return request_; }

 private:
  Invocation& call_;
  server::UpRequest request_;
  server::NameStore store_;
  bool known_before_;
  std::string created_app_id_;
};

}  // namespace sok::cli
