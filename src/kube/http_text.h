#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sok::kube {

// libcurl hands over a raw stream for a port-forward, so the answer to that one request is read here.
struct ResponseHead {
  std::string text;

  // 502 if this is not HTTP.
  [[nodiscard]] int status() const;
  [[nodiscard]] std::string field(std::string_view lowercase_name) const;
  // The body within the bytes that followed the head; nothing while more is to come.
  [[nodiscard]] std::optional<std::string> body_in(std::string_view bytes) const;
};

// The words of a page that is not the API server's, such as a proxy's HTML.
std::string page_summary(std::string_view body);

}  // namespace sok::kube
