#include "kube/kubeconfig.h"

#include <set>

#include "base/encoding.h"
#include "base/error.h"
#include "kube/proxy.h"

namespace sok::kube {
namespace {

constexpr std::size_t kMaxKubeconfigBytes = 16 * kMiB;

void add_entries(const std::shared_ptr<const Document>& file, const std::string& kind,
                 std::map<std::string, Entry>& entries) {
  const Json& list = member(file->root, kind + "s");
  if (!list.is_array() && !list.is_null())
    fail_usage("{}: {}s must be a list", file->where("/" + kind + "s"), kind);
  std::set<std::string> seen;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::string path = fmt::format("/{}s/{}", kind, i);
    const std::string name = text_at(list[i], "name");
    if (!seen.insert(name).second) fail_usage("{}: a second {} named \"{}\"", file->where(path), kind, name);
    entries.try_emplace(name, file, fmt::format("{}/{}", path, kind), member(list[i], kind));
  }
}

ServerUrl read_server_url(const Entry& cluster) {
  std::string text = cluster.text("server");
  if (text.empty()) cluster.refuse("server", "is missing");
  ServerUrl url;
  if (const auto end = text.find("://"); end != std::string::npos) {
    const std::string scheme = lowercase(text.substr(0, end));
    if (scheme != "https" && scheme != "http")
      cluster.refuse("server", "must start with https:// or http://");
    url.tls = scheme == "https";
    text.erase(0, end + 3);
  } else {
    url.tls = false;
  }
  text = text.substr(0, text.find_first_of("?#"));
  const auto slash = std::min(text.find('/'), text.size());
  const auto address = parse_host_port(text.substr(0, slash));
  url.path_prefix = Path(text.substr(slash)).lexically_normal();
  if (!address || !is_word("/" + url.path_prefix, "/-._~%:@+=,;!$&'()*"))
    cluster.refuse("server", "is not a valid URL");
  url.address = *address;
  if (url.address.port == 0) url.address.port = url.tls ? 443 : 80;
  while (url.path_prefix.ends_with('/')) url.path_prefix.pop_back();
  return url;
}

Json cluster_info(const Entry& cluster, const Config& config) {
  Json info = {{"server", cluster.text("server")}};
  if (!config.tls_server_name.empty()) info["tls-server-name"] = config.tls_server_name;
  if (config.insecure) info["insecure-skip-tls-verify"] = true;
  if (!config.authority.empty()) info["certificate-authority-data"] = base64_encode(config.authority);
  if (!cluster.text("proxy-url").empty()) info["proxy-url"] = cluster.text("proxy-url");
  if (!config.compress) info["disable-compression"] = true;
  info["config"] =
      member(find_by(cluster.field("extensions"), "name", "client.authentication.k8s.io/exec"), "extension");
  return info;
}

ExecPlugin read_exec(const Entry& user) {
  ExecPlugin plugin;
  plugin.api_version = user.text("exec/apiVersion");
  const bool v1 = plugin.api_version == "client.authentication.k8s.io/v1";
  if (!v1 && plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    user.refuse("exec/apiVersion",
                "must be client.authentication.k8s.io/v1 or v1beta1; make the kubeconfig again");
  }
  const std::string command = user.text("exec/command");
  if (command.empty()) user.refuse("exec/command", "is missing");
  plugin.command = {contains(command, "/") ? user.file_path("exec/command") : command};
  for (const Json& argument : user.list("exec/args")) plugin.command.push_back(scalar_text(argument));
  for (const Json& variable : user.list("exec/env")) {
    if (text_at(variable, "name").empty()) user.refuse("exec/env", "has an entry without a name");
    plugin.variables[text_at(variable, "name")] = text_at(variable, "value");
  }
  plugin.interactive_mode = user.text("exec/interactiveMode");
  if (plugin.interactive_mode.empty() && !v1) plugin.interactive_mode = "IfAvailable";
  if (!std::set<std::string>{"Never", "IfAvailable", "Always"}.contains(plugin.interactive_mode)) {
    user.refuse("exec/interactiveMode", "must be Never, IfAvailable or Always");
  }
  plugin.install_hint = user.text("exec/installHint");
  return plugin;
}

Strings read_impersonation(const Entry& user) {
  Strings headers;
  const auto add = [&](const char* key, const std::string& header, const std::string& value) {
    if (value.empty()) return;
    if (user.text("as").empty()) user.refuse(key, "needs a user in `as`");
    if (contains(value, "\n") || printable(value) != value) user.refuse(key, "holds a control character");
    headers.push_back(fmt::format("Impersonate-{}: {}", header, value));
  };
  add("as", "User", user.text("as"));
  add("as-uid", "Uid", user.text("as-uid"));
  for (const Json& group : user.list("as-groups")) add("as-groups", "Group", scalar_text(group));
  const Json& extras = user.field("as-user-extra");
  if (!extras.is_object() && !extras.is_null()) user.refuse("as-user-extra", "must map keys to lists");
  for (const auto& extra : extras.items()) {
    for (const Json& value : extra.value()) {
      add("as-user-extra", "Extra-" + percent_encode(extra.key()), scalar_text(value));
    }
  }
  return headers;
}

}  // namespace

std::string Entry::text(std::string_view key) const {
  if (field(key).is_structured()) refuse(key, "must be text");
  return text_at(value_, key);
}

// kubectl reads YAML 1.1, which has more spellings.
bool Entry::flag(std::string_view key) const {
  const std::string word = lowercase(text(key));
  if (word == "true" || word == "yes" || word == "on" || word == "y") return true;
  if (word.empty() || word == "false" || word == "no" || word == "off" || word == "n") return false;
  refuse(key, "must be true or false");
}

const Json& Entry::list(std::string_view key) const {
  if (!field(key).is_array() && !field(key).is_null()) refuse(key, "must be a list");
  return field(key);
}

// As in kubectl, ".." undoes a step of the path as it was written, even if that step is a link.
std::string Entry::file_path(std::string_view key) const {
  std::string name = text(key);
  if (name.empty() || name.starts_with('/')) return name;
  return (std::filesystem::absolute(source()).parent_path() / name).lexically_normal();
}

std::string Entry::file_or_data(const std::string& key) const {
  const std::string path = file_path(key);
  const std::string data = text(key + "-data");
  if (!path.empty() && !data.empty()) refuse(key, "cannot be given together with " + key + "-data");
  if (!path.empty()) return read_text(path, key);
  const auto bytes = base64_decode(data);
  if (!bytes) refuse(key + "-data", "is not base64");
  return *bytes;
}

void Entry::refuse(std::string_view key, std::string_view why) const {
  fail_usage("{}: {} {}", file_->where(fmt::format("{}/{}", path_, key)), replace_all(key, "/", "."), why);
}

Kubeconfig::Kubeconfig(const std::vector<Path>& files) {
  for (const Path& path : files) {
    const auto file =
        std::make_shared<const Document>(read_yaml(path, "the kubeconfig", kMaxKubeconfigBytes));
    if (!file->root.is_object() && !file->root.is_null()) fail_usage("{} is not a kubeconfig", file->source);
    if (current_context.empty()) current_context = text_at(file->root, "current-context");
    add_entries(file, "cluster", clusters);
    add_entries(file, "user", users);
    add_entries(file, "context", contexts);
  }
}

void read_cluster(const Entry& cluster, Config& config) {
  config.authority = cluster.file_or_data("certificate-authority");
  config.insecure = cluster.flag("insecure-skip-tls-verify");
  if (config.insecure && !config.authority.empty()) {
    cluster.refuse("insecure-skip-tls-verify", "cannot be given together with a certificate authority");
  }
  config.server = read_server_url(cluster);
  config.compress = !cluster.flag("disable-compression");
  config.tls_server_name = cluster.text("tls-server-name");
  if (!config.tls_server_name.empty() && !is_word(config.tls_server_name, "-._:")) {
    cluster.refuse("tls-server-name", "is not a host name");
  }
  const std::string proxy = cluster.text("proxy-url");
  config.proxy = proxy.empty() ? environment_proxy(config.server) : parse_proxy(proxy);
  if (!proxy.empty() && (!config.proxy || !contains(proxy, "://"))) {
    cluster.refuse("proxy-url", "must be an http://, https:// or socks5:// URL with a host");
  }
}

User read_user(const Entry& user, const Entry& cluster, const Config& config) {
  User result;
  result.impersonation_headers = read_impersonation(user);
  if (!config.server.tls) return result;  // kubectl sends no credentials in the clear either

  result.token = trim(user.text("token"));
  result.token_file = user.file_path("tokenFile");
  if (!user.text("username").empty() || !user.text("password").empty()) {
    for (const char* key : {"token", "tokenFile"}) {
      if (!user.text(key).empty()) user.refuse(key, "cannot be given together with a username or password");
    }
    result.basic = user.text("username") + ":" + user.text("password");
  }
  result.certificate = user.file_or_data("client-certificate");
  if (!result.certificate.empty()) {
    result.key = user.file_or_data("client-key");
    if (result.key.empty()) user.refuse("client-key", "is missing, and the client certificate needs it");
    if (contains(result.key, "ENCRYPTED"))
      user.refuse("client-key", "has a passphrase, which is not supported");
    if (!user.text("client-certificate").empty() && !user.text("client-key").empty()) {
      result.certificate_file = user.file_path("client-certificate");
      result.key_file = user.file_path("client-key");
    }
  }
  if (!user.field("auth-provider").is_null()) {
    if (!user.field("exec").is_null()) user.refuse("exec", "cannot be given together with auth-provider");
    if (user.text("auth-provider/name") != "oidc") {
      user.refuse(
          "auth-provider",
          "is one that Kubernetes has removed; use an exec plugin (gke-gcloud-auth-plugin, kubelogin)");
    }
    result.oidc_file = user.source();
    result.oidc_token = user.text("auth-provider/config/id-token");
  }
  if (!user.field("exec").is_null()) {
    result.exec = read_exec(user);
    if (user.flag("exec/provideClusterInfo")) result.exec->cluster_info = cluster_info(cluster, config);
  }
  return result;
}

}  // namespace sok::kube
