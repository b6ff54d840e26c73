#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sok {

struct HostPort {
  std::string host;  // an IPv6 literal has no brackets here
  int port = 0;      // 0 if none was given

  [[nodiscard]] std::string bracketed_host() const;
  [[nodiscard]] std::string text() const;
};

// Reads "host", "host:port", "[::1]" or "[::1]:port".
std::optional<HostPort> parse_host_port(std::string_view text);

// The 4 or 16 bytes of an IP literal; empty for a name.
std::string ip_bytes(const std::string& host);
bool is_loopback(const std::string& host);

}  // namespace sok
