#include "kube/proxy.h"

#include <algorithm>

namespace sok::kube {
namespace {

std::string proxy_variable(const std::string& name) {
  const std::string upper = environment(name);
  return upper.empty() ? environment(lowercase(name)) : upper;
}

bool in_network(const std::string& ip, const std::string& network, std::optional<std::int64_t> bits) {
  if (ip.empty() || ip.size() != network.size() || !bits || *bits < 0 || *bits > std::ssize(ip) * 8)
    return false;
  for (int bit = 0; bit < *bits; ++bit) {
    if (((ip[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool matches_entry(const HostPort& address, std::string entry) {
  if (entry == "*") return true;
  const std::string ip = ip_bytes(address.host);
  if (const auto cidr = cut(entry, '/'))
    return in_network(ip, ip_bytes(cidr->first), parse_integer(cidr->second));
  if (entry.starts_with("*.")) entry.erase(0, 1);
  const auto rule = ip_bytes(entry).empty() ? parse_host_port(entry) : HostPort{entry, 0};
  if (!rule || (rule->port != 0 && rule->port != address.port)) return false;
  if (!ip.empty()) return ip == ip_bytes(rule->host);
  const std::string host = lowercase(address.host);
  return rule->host.starts_with('.') ? host.ends_with(rule->host)
                                     : host == rule->host || host.ends_with("." + rule->host);
}

}  // namespace

bool matches_no_proxy(const HostPort& address, std::string_view no_proxy) {
  const Strings entries = split(no_proxy, ',');
  return std::any_of(entries.begin(), entries.end(), [&](const std::string& entry) {
    return matches_entry(address, lowercase(trim(entry)));
  });
}

std::string proxy_for(const Config& config) {
  std::string proxy = config.proxy_url;
  const HostPort& address = config.server.address;
  if (proxy.empty() && !is_loopback(address.host) && !matches_no_proxy(address, proxy_variable("NO_PROXY"))) {
    proxy = proxy_variable(config.server.tls ? "HTTPS_PROXY" : "HTTP_PROXY");
  }
  // kubectl lets a SOCKS proxy resolve the name, which libcurl calls socks5h.
  return proxy.starts_with("socks5://") ? "socks5h" + proxy.substr(6) : proxy;
}

}  // namespace sok::kube
