package sparkonk8s.spark;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.apache.spark.scheduler.cluster.k8s.ExecutorPodState;
import org.apache.spark.scheduler.cluster.k8s.ExecutorPodsSnapshot;
import org.apache.spark.scheduler.cluster.k8s.ExecutorPodsSnapshotsStore;
import org.apache.spark.scheduler.cluster.k8s.ExecutorPodsSnapshotsStoreImpl;
import org.apache.spark.scheduler.cluster.k8s.KubernetesClusterSchedulerBackend;
import org.apache.spark.scheduler.cluster.k8s.PodPending;
import org.apache.spark.scheduler.cluster.k8s.PodRunning;

/** The executors' pods, as the driver's watch of the API server has them. */
public final class ExecutorPods {
  private static final Bind.Member<KubernetesClusterSchedulerBackend, ExecutorPodsSnapshotsStore>
      STORE =
          Bind.field(
              KubernetesClusterSchedulerBackend.class,
              ExecutorPodsSnapshotsStore.class,
              "snapshotsStore");
  private static final Bind.Member<ExecutorPodsSnapshotsStoreImpl, ExecutorPodsSnapshot> SNAPSHOT =
      Bind.field(
          ExecutorPodsSnapshotsStoreImpl.class, ExecutorPodsSnapshot.class, "currentSnapshot");

  private ExecutorPods() {}

  public static List<Pod> live(Context context) {
    return Scala.list(snapshot(context).executorPods().values()).stream()
        .filter(state -> state instanceof PodPending || state instanceof PodRunning)
        .map(ExecutorPodState::pod)
        .toList();
  }

  static ExecutorPodsSnapshot snapshot(Context context) {
    return SNAPSHOT.of((ExecutorPodsSnapshotsStoreImpl) STORE.of(backend(context)));
  }

  static KubernetesClusterSchedulerBackend backend(Context context) {
    return (KubernetesClusterSchedulerBackend) context.spark.schedulerBackend();
  }
}
