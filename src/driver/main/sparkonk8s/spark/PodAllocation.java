package sparkonk8s.spark;

import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.cluster.k8s.AbstractPodsAllocator;
import org.apache.spark.scheduler.cluster.k8s.ExecutorPodsAllocator;
import org.apache.spark.scheduler.cluster.k8s.ExecutorPodsLifecycleManager;
import org.apache.spark.scheduler.cluster.k8s.KubernetesClusterSchedulerBackend;
import scala.collection.immutable.Set;

/** How Spark's requests for executor pods have fared. It is for the thread that allocates. */
public record PodAllocation(Context context) {
  private static final Bind.Member<KubernetesClusterSchedulerBackend, AbstractPodsAllocator>
      ALLOCATOR =
          Bind.field(
              KubernetesClusterSchedulerBackend.class, AbstractPodsAllocator.class, "podAllocator");
  private static final Bind.Member<KubernetesClusterSchedulerBackend, ExecutorPodsLifecycleManager>
      LIFECYCLE =
          Bind.field(
              KubernetesClusterSchedulerBackend.class,
              ExecutorPodsLifecycleManager.class,
              "lifecycleManager",
              "lifecycleEventHandler");
  private static final Bind.Member<ExecutorPodsLifecycleManager, Set<Object>> FAILED =
      Bind.field(ExecutorPodsLifecycleManager.class, Set.class, "failedExecutorIds");

  /** Whether the API server took the pod of that executor. */
  public boolean wasAccepted(long executor) {
    ExecutorPodsAllocator allocator =
        (ExecutorPodsAllocator) ALLOCATOR.of(ExecutorPods.backend(context));
    return allocator.newlyCreatedExecutors().contains(executor)
        || ExecutorPods.snapshot(context).executorPods().contains(executor);
  }

  public int crashedPods() {
    return FAILED.of(LIFECYCLE.of(ExecutorPods.backend(context))).size();
  }

  public long launchedTasks() {
    return ((TaskSchedulerImpl) context.spark.taskScheduler()).nextTaskId().get();
  }

  public boolean hasExecutors() {
    return !ExecutorPods.backend(context).getExecutorIds().isEmpty();
  }
}
