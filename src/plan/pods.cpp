#include "plan/pods.h"

#include <filesystem>

#include "base/error.h"
#include "driver/assets.h"
#include "kube/names.h"
#include "plan/layout.h"
#include "plan/pod_patch.h"
#include "plan/spark_conf.h"

namespace sok::plan {
namespace {

// By default a JVM spends a third of Spark's start optimising code that runs only then. With these it
// waits for more calls, which a query's inner loops make within milliseconds.
const Strings kJavaOptions = {
    "-XX:Tier3InvocationThreshold=1000", "-XX:Tier3MinInvocationThreshold=500",
    "-XX:Tier3CompileThreshold=6000", "-XX:Tier4InvocationThreshold=50000",
    "-XX:Tier4MinInvocationThreshold=6000", "-XX:Tier4CompileThreshold=150000",
    "-XX:Tier4BackEdgeThreshold=400000",
    // Not reserved memory: the point at which loading classes first causes a full collection.
    "-XX:MetaspaceSize=256m"};

Json& main_container(Json& pod) { return pod["spec"]["containers"][0]; }

void add_variable(Json& pod, const std::string& name, std::string_view value) {
  main_container(pod)["env"].push_back({{"name", name}, {"value", kube::escape_expansion(value)}});
}

void add_secret_variable(Json& pod, const std::string& name, const std::string& source) {
  const auto [secret, key] = *cut(source, ':');
  main_container(pod)["env"].push_back(
      {{"name", name}, {"valueFrom", {{"secretKeyRef", {{"name", secret}, {"key", key}}}}}});
}

void add_mount(Json& pod, const std::string& name, const std::string& path, const char* type,
               const Json& source, bool read_only = false) {
  if (find_by(at(pod, "spec/volumes"), "name", name).is_null())
    pod["spec"]["volumes"].push_back({{"name", name}, {type, source}});
  Json mount = {{"name", name}, {"mountPath", path}};
  if (read_only) mount["readOnly"] = true;
  main_container(pod)["volumeMounts"].push_back(mount);
}

// Keeps `content` in an annotation, and gives the projection that shows it as a file.
Json annotation_file(Json& pod, const std::string& file, std::string_view content) {
  const std::string key = "spark-on-k8s.io/" + file;
  pod["metadata"]["annotations"][key] = content;
  const Json item = {{"path", file},
                     {"fieldRef", {{"fieldPath", fmt::format("metadata.annotations['{}']", key)}}}};
  return {{"downwardAPI", {{"items", Json::array({item})}}}};
}

// Has bash run `script` before the image's entrypoint, with a folder to write in and the `other_files`.
void add_bootstrap(Json& pod, std::string_view script, Json other_files) {
  other_files.insert(other_files.begin(), annotation_file(pod, "bootstrap.sh", script));
  add_mount(pod, "spark-on-k8s-scratch", kScratchFolder, "emptyDir", Json::object());
  add_mount(pod, "spark-on-k8s-files", kFilesFolder, "projected",
            {{"defaultMode", 0555}, {"sources", other_files}}, true);
  add_variable(pod, "BASH_ENV", fmt::format("{}/bootstrap.sh", kFilesFolder));
}

void restrict_to_user(Json& pod, std::int64_t uid) {
  pod["spec"]["securityContext"] = {
      {"runAsUser", uid}, {"runAsNonRoot", true}, {"seccompProfile", {{"type", "RuntimeDefault"}}}};
  main_container(pod)["securityContext"] = {{"allowPrivilegeEscalation", false},
                                            {"capabilities", {{"drop", {"ALL"}}}}};
}

Json common_pod(const ServerConfig& config, const RoleConfig& role, const char* container) {
  Json pod = {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", Json::object()}};
  // A Service named spark-master would otherwise set SPARK_MASTER_PORT.
  pod["spec"] = {{"restartPolicy", "Never"}, {"enableServiceLinks", false}};
  // The last log lines then stay in the pod's status, which outlives an executor's log.
  main_container(pod) = {
      {"name", container}, {"image", config.image}, {"terminationMessagePolicy", "FallbackToLogsOnError"}};
  if (!config.annotations.empty()) pod["metadata"]["annotations"] = config.annotations;
  if (!role.tolerations.empty()) pod["spec"]["tolerations"] = role.tolerations;
  for (const auto& [name, value] : config.env) add_variable(pod, name, value);
  add_variable(pod, "SPARK_ON_K8S_HANDOVER_PORT", std::to_string(handover_port(config.port)));
  std::map<std::string, std::size_t> claims;  // a claim that is listed as two volumes never mounts
  for (const auto& text : config.volumes) {
    const Volume volume = *parse_volume(text);
    const std::size_t number = claims.try_emplace(volume.claim, claims.size()).first->second;
    add_mount(pod, fmt::format("volume-{}", number), volume.path, "persistentVolumeClaim",
              {{"claimName", volume.claim}}, volume.read_only);
  }
  if (config.run_as_user) restrict_to_user(pod, *config.run_as_user);
  if (role.scratch) {
    for (const char* bound : {"requests", "limits"})
      main_container(pod)["resources"][bound]["ephemeral-storage"] = fmt::format("{}Mi", *role.scratch);
  }
  return pod;
}

// The source of each mount that other pods can see too, by its path.
std::map<std::string, Json> network_mounts(const Json& pod) {
  std::map<std::string, Json> mounts;
  for (const Json& mount : at(at(pod, "spec/containers").front(), "volumeMounts")) {
    const Json& volume = find_by(at(pod, "spec/volumes"), "name", member(mount, "name"));
    for (const char* type : {"persistentVolumeClaim", "nfs", "csi", "azureFile", "cephfs"}) {
      if (volume.contains(type))
        mounts[text_at(mount, "mountPath")] = Json::array({volume[type], member(mount, "subPath")});
    }
  }
  return mounts;
}

void guard_writes(const ServerConfig& config, Json& driver, const Json& executor) {
  if (config.allow_local_writes) return add_variable(driver, "SPARK_ON_K8S_ALLOW_LOCAL_WRITES", "1");
  Strings shared;
  auto on_executors = network_mounts(executor);
  for (const auto& [path, source] : network_mounts(driver)) {
    if (Json::diff(on_executors[path], source).empty()) shared.push_back(path);
  }
  if (!shared.empty()) add_variable(driver, "SPARK_ON_K8S_SHARED_PATHS", join(shared, ":"));
  const auto require_shared = [&](const Message& option, const std::string& location) {
    const std::string path = location.substr(location.starts_with("file:") ? 5 : 0);
    if (path.starts_with('/') &&
        std::ranges::none_of(shared, [&](const auto& mount) { return is_within(path, mount); })) {
      fail_usage("{} \"{}\": is local to each pod, so rows would be lost; put it on a {volume}", option, location);
    }
  };
  require_shared(OptionName{"warehouse"}, config.warehouse);
  require_shared(phrase("{conf} spark.checkpoint.dir"), config.conf("spark.checkpoint.dir"));
}

Json driver_arguments(const ServerConfig& config, const std::string& app_id) {
  Json arguments = {"driver", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"};
  for (const auto& [key, value] : spark_settings(config, app_id)) {
    arguments.push_back("--conf");
    arguments.push_back(fmt::format("{}={}", key, value));
  }
  arguments.push_back(config.server_jar.empty() ? "spark-internal" : config.server_jar);
  return arguments;
}

void describe_driver_container(const ServerConfig& config, const std::string& app_id, Json& container) {
  container["imagePullPolicy"] = config.image_pull_policy;
  container["args"] = driver_arguments(config, app_id);
  for (const auto& [name, port] : {std::pair<const char*, std::int64_t>{"grpc", config.port},
                                   {"driver-rpc-port", kDriverPort},
                                   {"blockmanager", kBlockManagerPort},
                                   {"spark-ui", kUiPort}}) {
    container["ports"].push_back({{"name", name}, {"containerPort", port}});
  }
  const std::string memory = fmt::format("{}Mi", config.driver.memory + config.driver.memory_overhead);
  container["resources"].merge_patch(
      {{"requests", {{"cpu", config.driver.cpu}, {"memory", memory}}}, {"limits", {{"memory", memory}}}});
  if (!config.driver.cpu_limit.empty()) container["resources"]["limits"]["cpu"] = config.driver.cpu_limit;
}

void add_driver_variables(const ServerConfig& config, Json& pod) {
  // Executors dial the pod's address, and so need not wait for the Service's DNS record. Taken from the
  // second variable, an IPv6 address gets the brackets that spark.driver.host needs.
  for (const char* name : {"SPARK_DRIVER_BIND_ADDRESS", "SPARK_LOCAL_HOSTNAME"}) {
    main_container(pod)["env"].push_back(
        {{"name", name}, {"valueFrom", {{"fieldRef", {{"fieldPath", "status.podIP"}}}}}});
  }
  if (config.access != "open") add_variable(pod, "SPARK_LOCAL_IP", "127.0.0.1");  // where the UI listens
  // As a Spark setting, the token would show in the arguments and reach the executors.
  if (config.access == "token")
    add_secret_variable(pod, "SPARK_CONNECT_AUTHENTICATE_TOKEN", config.token_from_secret);
  for (const auto& [name, source] : config.driver.env_from_secrets) add_secret_variable(pod, name, source);
  add_variable(pod, "SPARK_ON_K8S_JAVA_OPTIONS", join(kJavaOptions, " ") + " -XX:InitialRAMPercentage=25");
  add_variable(pod, kExtensionVariable, driver::extension_jar_base64());
  if (!config.server_jar.empty())
    add_variable(pod, "SPARK_ON_K8S_SERVER_JAR", replace_all(config.server_jar, "local://", ""));
  if (config.idle_timeout)
    add_variable(pod, "SPARK_ON_K8S_IDLE_SECONDS", std::to_string(*config.idle_timeout));
}

}  // namespace

Json server_labels(const ServerConfig& config, const std::string& app_id) {
  Json labels = {{kAppNameLabel, config.app_name},
                 {kAppIdLabel, app_id},
                 {"spark-role", "driver"},
                 {kServerLabel, "true"}};
  labels.update(Json(config.labels));
  return labels;
}

Json executor_template(const ServerConfig& config, const std::string& app_id) {
  Json pod = common_pod(config, config.executor, kExecutorContainer);
  pod["metadata"]["labels"] = config.labels;
  pod["metadata"]["labels"][kAppIdLabel] = app_id;
  const bool own_account = !config.executor_service_account.empty();
  pod["spec"]["serviceAccountName"] = own_account ? config.executor_service_account : config.service_account;
  // Executors share the driver's cloud identity, but have no use for its right to make pods.
  if (!own_account) pod["spec"]["automountServiceAccountToken"] = false;
  // The entrypoint sorts these as text, and Spark numbers its own from 0, so the user's come later and win.
  for (std::size_t i = 0; i < kJavaOptions.size(); ++i)
    add_variable(pod, fmt::format("SPARK_JAVA_OPT_0{}", i), kJavaOptions[i]);
  Json files = Json::array();
  if (config.executor_gpus) {
    files.push_back(
        annotation_file(pod, std::filesystem::path(kGpuScriptFile).filename(), driver::gpu_discovery_script()));
    add_variable(pod, "SPARK_ON_K8S_GPU_VENDOR", config.gpu_vendor);
    add_variable(pod, "SPARK_ON_K8S_GPU_COUNT", std::to_string(*config.executor_gpus));
  }
  add_bootstrap(pod, driver::executor_bootstrap_script(), files);
  return apply_pod_patch(pod, config.executor.pod_patch, {"executor-pod-patch"});
}

Json driver_pod(const ServerConfig& config, const std::string& app_id, const Json& executor) {
  Json pod = common_pod(config, config.driver, kDriverContainer);
  pod["metadata"]["name"] = driver_pod_name(app_id);
  pod["metadata"]["namespace"] = config.namespace_name;
  pod["metadata"]["labels"] = server_labels(config, app_id);
  Json& annotations = pod["metadata"]["annotations"];
  // A node autoscaler would evict the driver to save a node, and with it every session.
  annotations.emplace("karpenter.sh/do-not-disrupt", "true");
  annotations.emplace("cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
  annotations[kExtensionAnnotation] =
      config.allow_local_writes && !config.idle_timeout ? "optional" : "required";
  annotations[kAccessAnnotation] = config.access;
  annotations[kExecutorsAnnotation] = std::to_string(
      config.dynamic_allocation() ? config.min_executors.value_or(0) : config.initial_executors());

  Json& spec = pod["spec"];
  spec["serviceAccountName"] = config.service_account;
  spec["automountServiceAccountToken"] = true;
  if (config.max_runtime) spec["activeDeadlineSeconds"] = *config.max_runtime;
  if (!config.driver.node_selector.empty()) spec["nodeSelector"] = config.driver.node_selector;
  for (const auto& secret : config.image_pull_secrets) spec["imagePullSecrets"].push_back({{"name", secret}});

  describe_driver_container(config, app_id, main_container(pod));
  add_driver_variables(config, pod);
  const Json template_source = uses_template_map(config)
                                   ? Json{{"configMap", {{"name", template_map_name(app_id)}}}}
                                   : annotation_file(pod, "executor.json", dump(executor));
  add_bootstrap(pod, driver::driver_bootstrap_script(), Json::array({template_source, annotation_file(pod, "liveness.sh", driver::liveness_script())}));

  pod = apply_pod_patch(pod, config.driver.pod_patch, {"driver-pod-patch"});
  guard_writes(config, pod, executor);
  // After the patch, since a probe of the user's own cannot merge with it.
  main_container(pod).emplace("livenessProbe",
                              Json{{"exec", {{"command", {"sh", fmt::format("{}/liveness.sh", kFilesFolder)}}}},
                                   {"initialDelaySeconds", 30},
                                   {"periodSeconds", 10},
                                   {"timeoutSeconds", 10},
                                   {"failureThreshold", 6},
                                   {"terminationGracePeriodSeconds", 5}});
  return pod;
}

}  // namespace sok::plan
