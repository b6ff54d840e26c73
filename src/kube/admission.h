#pragma once

#include <string>

#include "base/context.h"

namespace sok::kube {

// Who may use a tunnel's port. Each check throws an Error that says why it turned a connection away.
struct Admission {
  bool any_user = false;
  bool serves_web_pages = false;
  std::string app_id{};  // whose pages those are

  // False if the client left before it could be judged. Nothing is taken from the socket.
  [[nodiscard]] bool admit(int socket, const Context& context) const;
};

}  // namespace sok::kube
