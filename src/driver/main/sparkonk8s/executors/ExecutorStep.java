package sparkonk8s.executors;

import java.util.List;
import org.apache.spark.deploy.k8s.SparkPod;
import org.apache.spark.deploy.k8s.features.KubernetesFeatureConfigStep;
import sparkonk8s.Capability;
import sparkonk8s.Log;
import sparkonk8s.Server;

/**
 * Meets each executor's pod before Spark asks for it. Spark makes one for each, on the one thread
 * that allocates.
 */
public final class ExecutorStep implements KubernetesFeatureConfigStep {
  private static ExecutorPacing pacing;
  private static List<String> preferredNodes;

  @Override
  public SparkPod configurePod(SparkPod pod) {
    Server server = Server.current();
    if (server.can(Capability.PACING)) {
      pacing = pacing != null ? pacing : new ExecutorPacing(server.context);
      pacing.waitBefore(Long.parseLong(pod.pod().getMetadata().getLabels().get("spark-exec-id")));
    }
    if (preferredNodes == null) {
      preferredNodes = server.can(Capability.HEAD_START) ? nodesOfStandIns(server) : List.of();
    }
    preferredNodes.forEach(node -> HeadStart.prefer(pod.pod().getSpec(), node));
    return pod;
  }

  private static List<String> nodesOfStandIns(Server server) {
    try {
      return HeadStart.removeStandIns(server.context);
    } catch (RuntimeException e) {
      Log.say("executors get no head start: " + e);
      return List.of();
    }
  }
}
