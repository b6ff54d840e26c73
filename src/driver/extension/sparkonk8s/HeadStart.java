package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * While the driver's image is pulled, the client has stand-in pods find nodes for the executors and pull it
 * there. They go before the first executor is asked for, and executors then prefer their nodes.
 */
final class HeadStart {
  private static Set<Object> nodes;

  private HeadStart() {}

  static synchronized Object preferItsNodes(Object pod) {
    if (nodes == null) {
      nodes = new LinkedHashSet<>();
      Object all =
          call(get(Reflect.field(get(Spark.context(), "schedulerBackend"), "kubernetesClient"), "pods"),
              "inNamespace", Spark.setting("spark.kubernetes.namespace"));
      Object standIns = call(all, "withLabel", "spark-on-k8s.io/head-start", Spark.setting("spark.app.id"));
      List<?> found = (List<?>) get(standIns, "list", "getItems");
      found.forEach(each -> nodes.add(get(each, "getSpec", "getNodeName")));
      nodes.remove(null);
      if (!found.isEmpty()) {
        get(call(standIns, "withGracePeriod", 0L), "delete");
      }
    }
    for (Object node : nodes) {
      Object affinity = get(Reflect.make("io.fabric8.kubernetes.api.model.PodBuilder", pod), "editOrNewSpec",
          "editOrNewAffinity", "editOrNewNodeAffinity");
      Object term =
          call(get(affinity, "addNewPreferredDuringSchedulingIgnoredDuringExecution"), "withWeight", 20);
      Object field =
          call(call(get(term, "withNewPreference", "addNewMatchField"), "withKey", "metadata.name"),
              "withOperator", "In");
      pod = get(call(field, "withValues", List.of(node)), "and", "and", "and", "and", "and", "and", "build");
    }
    return pod;
  }
}
