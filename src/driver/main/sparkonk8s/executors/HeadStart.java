package sparkonk8s.executors;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PreferredSchedulingTerm;
import java.util.List;
import java.util.Objects;
import sparkonk8s.Protocol.Label;
import sparkonk8s.spark.Context;
import sparkonk8s.spark.Kubernetes;

/**
 * While the driver's image is pulled, the client has stand-in pods find nodes for the executors and
 * pull it there. They go before the first executor is asked for, and executors then prefer their
 * nodes.
 */
final class HeadStart {
  private static final int WEIGHT = 20;

  private HeadStart() {}

  /** Gives their nodes. */
  static List<String> removeStandIns(Context context) {
    var standIns =
        Kubernetes.client(context)
            .pods()
            .inNamespace(context.setting("spark.kubernetes.namespace"))
            .withLabel(Label.HEAD_START, context.appId());
    List<Pod> found = standIns.list().getItems();
    if (!found.isEmpty()) {
      standIns.withGracePeriod(0).delete();
    }
    return found.stream()
        .map(pod -> pod.getSpec().getNodeName())
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }

  static void prefer(PodSpec pod, String node) {
    pod.setAffinity(Objects.requireNonNullElseGet(pod.getAffinity(), Affinity::new));
    Affinity affinity = pod.getAffinity();
    affinity.setNodeAffinity(
        Objects.requireNonNullElseGet(affinity.getNodeAffinity(), NodeAffinity::new));
    NodeSelectorTerm thatNode = new NodeSelectorTerm();
    thatNode.setMatchFields(
        List.of(new NodeSelectorRequirement("metadata.name", "In", List.of(node))));
    affinity
        .getNodeAffinity()
        .getPreferredDuringSchedulingIgnoredDuringExecution()
        .add(new PreferredSchedulingTerm(thatNode, WEIGHT));
  }
}
