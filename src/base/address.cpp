#include "base/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "base/text.h"

namespace sok {

std::string HostPort::bracketed_host() const { return contains(host, ":") ? "[" + host + "]" : host; }

std::string HostPort::text() const { return fmt::format("{}:{}", bracketed_host(), port); }

std::optional<HostPort> parse_host_port(std::string_view text) {
  HostPort result;
  if (text.starts_with('[')) {
    const auto close = text.find(']');
    if (close == std::string_view::npos) return std::nullopt;
    result.host = text.substr(1, close - 1);
    if (!is_word(result.host, ":.") || ip_bytes(result.host).size() != 16) return std::nullopt;
    text.remove_prefix(close + 1);
  } else {
    result.host = text.substr(0, text.find(':'));
    if (!is_word(result.host, "-._")) return std::nullopt;
    text.remove_prefix(result.host.size());
  }
  if (text.empty()) return result;
  const auto port = text[0] == ':' ? parse_integer(text.substr(1)) : std::nullopt;
  if (!port || *port < 1 || *port > 65535) return std::nullopt;
  result.port = static_cast<int>(*port);
  return result;
}

std::string ip_bytes(const std::string& host) {
  const bool v6 = contains(host, ":");
  std::string bytes(v6 ? 16 : 4, '\0');
  return inet_pton(v6 ? AF_INET6 : AF_INET, host.c_str(), bytes.data()) == 1 ? bytes : "";
}

bool is_loopback(const std::string& host) {
  const std::string bytes = ip_bytes(host);
  return lowercase(host) == "localhost" || (bytes.size() == 4 && bytes[0] == 127) || bytes == ip_bytes("::1");
}

}  // namespace sok
