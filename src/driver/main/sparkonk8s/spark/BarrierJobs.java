package sparkonk8s.spark;

import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;

/** The jobs that wait because a barrier stage of theirs has more tasks than there are slots. */
public record BarrierJobs(Context context) {
  public boolean exist() {
    return !context.spark.dagScheduler().barrierJobIdToNumTasksCheckFailures().isEmpty();
  }

  public int executors() {
    return ((CoarseGrainedSchedulerBackend) context.spark.schedulerBackend())
        .getExecutorIds()
        .size();
  }

  /** Each then fails with Spark's own error, unless its next check finds enough slots. */
  public void allowOneMoreCheck() {
    context
        .spark
        .dagScheduler()
        .barrierJobIdToNumTasksCheckFailures()
        .replaceAll((job, failures) -> Integer.MAX_VALUE / 2);
  }
}
