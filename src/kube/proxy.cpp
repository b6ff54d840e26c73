#include "kube/proxy.h"

#include <algorithm>

#include "base/error.h"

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

std::optional<Proxy> parse_proxy(std::string_view url) {
  Proxy proxy{"http", {}, ""};
  if (const auto end = url.find("://"); end != std::string_view::npos) {
    proxy.scheme = lowercase(url.substr(0, end));
    url.remove_prefix(end + 3);
  }
  if (proxy.scheme == "socks5h") proxy.scheme = "socks5";
  if (const auto sign = url.rfind('@'); sign != std::string_view::npos) {
    proxy.login = url.substr(0, sign);
    url.remove_prefix(sign + 1);
  }
  const std::map<std::string, int> usual_ports = {{"http", 80}, {"https", 443}, {"socks5", 1080}};
  const auto address = parse_host_port(url.substr(0, url.find('/')));
  if (!address || !usual_ports.contains(proxy.scheme)) return std::nullopt;
  proxy.address = {address->host, address->port != 0 ? address->port : usual_ports.at(proxy.scheme)};
  return proxy;
}

std::optional<Proxy> environment_proxy(const ServerUrl& server) {
  const std::string name = server.tls ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string url = proxy_variable(name);
  if (url.empty() || is_loopback(server.address.host) ||
      matches_no_proxy(server.address, proxy_variable("NO_PROXY"))) {
    return std::nullopt;
  }
  auto proxy = parse_proxy(trim(url));
  // The value is not quoted: it may hold a password.
  if (!proxy) fail_usage("{} must be an http://, https:// or socks5:// URL with a host", name);
  return proxy;
}

}  // namespace sok::kube
