#include "kube/config.h"

#include "base/error.h"
#include "kube/kubeconfig.h"
#include "kube/proxy.h"

namespace sok::kube {
namespace {

const Path kAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

// The selection once the environment has had its say.
struct Source {
  std::vector<Path> files;
  std::string context;
  bool forced_in_cluster = false;
};

Source choose_source(const Selection& selection) {
  if (!environment("SPARK_ON_K8S_CLIENT_CONFIG").empty()) {
    fail_usage(
        "SPARK_ON_K8S_CLIENT_CONFIG is set but not supported, and ignoring it could pick another cluster; "
        "unset it and use {kubeconfig} or SPARK_ON_K8S_CONFIG_FILE");
  }
  Source source;
  const std::string in_cluster = lowercase(environment("SPARK_ON_K8S_IN_CLUSTER"));
  const bool wanted = in_cluster == "true" || in_cluster == "1" || in_cluster == "yes";
  if (!wanted && !in_cluster.empty() && in_cluster != "false" && in_cluster != "0" && in_cluster != "no") {
    fail_usage("SPARK_ON_K8S_IN_CLUSTER \"{}\": must be true or false", in_cluster);
  }
  source.forced_in_cluster =
      selection.in_cluster.value_or(wanted && selection.kubeconfig.empty() && selection.context.empty());
  if (source.forced_in_cluster) return source;

  source.context = selection.context.empty() ? environment("SPARK_ON_K8S_CONTEXT") : selection.context;
  const std::string file =
      selection.kubeconfig.empty() ? environment("SPARK_ON_K8S_CONFIG_FILE") : selection.kubeconfig;
  if (!file.empty()) {
    source.files = {file};
    return source;
  }
  const std::string list = environment("KUBECONFIG");
  for (const auto& path : list.empty() ? Strings{environment("HOME") + "/.kube/config"} : split(list, ':')) {
    std::error_code error;  // an unreadable file is kept, so that reading it names the cause
    if (!path.empty() && (std::filesystem::exists(path, error) || error)) source.files.emplace_back(path);
  }
  return source;
}

bool inside_pod() {
  return !environment("KUBERNETES_SERVICE_HOST").empty() && !environment("KUBERNETES_SERVICE_PORT").empty() &&
         file_exists(kAccountFolder / "token");
}

std::string pod_namespace() {
  if (std::string name = environment("POD_NAMESPACE"); !name.empty()) return name;
  const Path file = kAccountFolder / "namespace";
  const std::string name(trim(file_exists(file) ? read_text(file, "the pod's namespace") : ""));
  return name.empty() ? "default" : name;
}

Config in_cluster_config() {
  Config config;
  config.in_cluster = true;
  config.context_name = "in-cluster";
  config.namespace_name = pod_namespace();
  config.server.address = {
      environment("KUBERNETES_SERVICE_HOST"),
      static_cast<int>(parse_integer(environment("KUBERNETES_SERVICE_PORT")).value_or(443))};
  config.authority = read_text(kAccountFolder / "ca.crt", "the cluster's certificate");
  config.proxy = environment_proxy(config.server);
  config.user.name = "the pod's service account";
  config.user.token_file = kAccountFolder / "token";
  return config;
}

const Entry& named_entry(const std::map<std::string, Entry>& entries, const std::string& name,
                         std::string_view kind) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  Strings known;
  for (const auto& entry : entries) known.push_back(entry.first);
  fail_usage("the kubeconfig has no {} \"{}\"{}", kind, name, suggestion(name, known));
}

std::string namespace_of(const Entry* context) {
  if (context != nullptr && !context->text("namespace").empty()) return context->text("namespace");
  return inside_pod() ? pod_namespace() : "default";
}

}  // namespace

std::string ServerUrl::text() const {
  return fmt::format("{}://{}{}", tls ? "https" : "http", address.text(), path_prefix);
}

Config load_config(const Selection& selection) {
  const Source source = choose_source(selection);
  const Kubeconfig merged(source.files);
  Config config;
  config.context_name = source.context.empty() ? merged.current_context : source.context;
  if (config.context_name.empty()) {
    if (inside_pod() && selection.in_cluster.value_or(true)) return in_cluster_config();
    if (selection.in_cluster.value_or(false))
      fail_usage("in_cluster is set, but this is no pod with a token");
    if (source.forced_in_cluster)
      fail_usage("SPARK_ON_K8S_IN_CLUSTER is set, but this is no pod with a token");
    if (!merged.contexts.empty())
      fail_usage("the kubeconfig has no current-context; choose one with {context}");
    if (!source.files.empty()) fail_usage("the kubeconfig {} has no context", source.files[0].string());
    if (!environment("KUBECONFIG").empty()) {
      fail_usage("no cluster is configured: KUBECONFIG \"{}\" names no file that exists",
                 environment("KUBECONFIG"));
    }
    fail_usage("no cluster is configured; give {kubeconfig FILE}, set KUBECONFIG, or create ~/.kube/config");
  }
  const Entry& context = named_entry(merged.contexts, config.context_name, "context");
  const Entry& cluster = named_entry(merged.clusters, context.text("cluster"), "cluster");
  config.namespace_name = namespace_of(&context);
  read_cluster(cluster, config);
  const std::string user = context.text("user");
  // Plain HTTP carries no credentials, so kubectl does not miss a user that is not defined.
  if (!user.empty() && (config.server.tls || merged.users.contains(user)))
    config.user = read_user(named_entry(merged.users, user, "user"), cluster, config);
  config.user.name = user;
  return config;
}

Strings context_names(const Selection& selection) {
  const Kubeconfig merged(choose_source(selection).files);
  Strings names;
  for (const auto& context : merged.contexts) names.push_back(context.first);
  return names;
}

std::string chosen_context(const Selection& selection) {
  const Source source = choose_source(selection);
  return source.context.empty() ? Kubeconfig(source.files).current_context : source.context;
}

std::string default_namespace(const Selection& selection) {
  const Source source = choose_source(selection);
  const Kubeconfig merged(source.files);
  const std::string name = source.context.empty() ? merged.current_context : source.context;
  return namespace_of(name.empty() ? nullptr : &named_entry(merged.contexts, name, "context"));
}

}  // namespace sok::kube
