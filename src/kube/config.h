#pragma once

#include <optional>
#include <string>

#include "base/address.h"
#include "base/json.h"
#include "base/text.h"

namespace sok::kube {

// The user's choice of cluster; an empty field leaves the choice to the environment.
struct Selection {
  std::string kubeconfig;
  std::string context;
  // True takes the pod's account whatever else is given, and false never takes it.
  std::optional<bool> in_cluster{};
};

struct ExecPlugin {
  std::string api_version;
  Strings command;
  StringMap variables;
  std::string interactive_mode;
  std::string install_hint;
  Json cluster_info;  // null unless the plugin asks for it
};

struct User {
  std::string name;
  std::string token;
  std::string token_file;
  std::string basic;  // user:password
  std::string certificate;
  std::string key;
  // Set if both came from files, which a login tool may renew.
  std::string certificate_file;
  std::string key_file;
  std::string oidc_token;
  std::string oidc_file;  // the kubeconfig in which kubectl renews that token; empty for other logins
  std::optional<ExecPlugin> exec;
  Strings impersonation_headers;
};

struct ServerUrl {
  bool tls = true;
  HostPort address;
  std::string path_prefix;

  [[nodiscard]] std::string text() const;
};

struct Proxy {
  std::string scheme;
  HostPort address;
  std::string login;  // user:password, percent-encoded

  // Without the login.
  [[nodiscard]] std::string text() const { return scheme + "://" + address.text(); }
};

struct Config {
  std::string context_name;
  std::string namespace_name = "default";
  ServerUrl server;
  std::string authority;  // PEM; empty means the system's
  bool insecure = false;
  bool compress = true;
  bool in_cluster = false;
  std::string tls_server_name;
  std::optional<Proxy> proxy;
  User user;
};

// Follows kubectl's rules, after the SPARK_ON_K8S_* variables.
Config load_config(const Selection& selection);

Strings context_names(const Selection& selection);

// Empty where no cluster is configured.
std::string chosen_context(const Selection& selection);

// Reads no credentials, and gives "default" where no cluster is configured.
std::string default_namespace(const Selection& selection);

}  // namespace sok::kube
