package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.field;
import static sparkonk8s.Reflect.get;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.deploy.k8s.SparkPod;
import org.apache.spark.deploy.k8s.features.KubernetesFeatureConfigStep;

/**
 * Slows Spark's requests for executor pods while they are refused or crash at start. Spark alone asks four
 * times a second. It makes one of these for each pod, on the one thread that allocates.
 */
public final class ExecutorPacing implements KubernetesFeatureConfigStep {
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long LONGEST_REFUSAL_PAUSE_MILLIS = 10_000;
  private static final long LONGEST_CRASH_PAUSE_MILLIS = 30_000;
  private static final long FORGET_AFTER_NANOS = TimeUnit.MINUTES.toNanos(2);
  private static final int MOST_FRUITLESS_ROUNDS = 8;
  private static final int SPARKS_EXIT_CODE_FOR_FAILED_EXECUTORS = 11;

  private static Long previousPod;
  private static long previousRequestNanos;
  private static int refusals;
  private static int crashedPods;
  private static long launchedTasks;
  private static int fruitlessRounds;

  @Override
  public SparkPod configurePod(SparkPod pod) {
    try {
      DriverPort.open(); // The first executors are ready for it seconds before the extension loads.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    try {
      if (System.nanoTime() - previousRequestNanos > FORGET_AFTER_NANOS) {
        previousPod = null;
        refusals = fruitlessRounds = 0;
      }
      Object backend = get(Spark.context(), "schedulerBackend");
      pause(Math.max(afterRefusal(backend), afterCrashes(backend)));
      previousPod =
          Long.valueOf((String) call(get(pod, "pod", "getMetadata", "getLabels"), "get", "spark-exec-id"));
    } catch (Reflect.Mismatch e) {
      pause(FIRST_PAUSE_MILLIS); // Executors matter more than their pace.
    }
    previousRequestNanos = System.nanoTime();
    try {
      return (SparkPod) Reflect.make(
          SparkPod.class.getName(), HeadStart.preferItsNodes(get(pod, "pod")), get(pod, "container"));
    } catch (RuntimeException e) {
      Extension.log("executors get no head start: " + e);
      return pod;
    }
  }

  private static long afterRefusal(Object backend) {
    boolean refused = previousPod != null
        && !(boolean) call(
            field(field(backend, "podAllocator"), "newlyCreatedExecutors"), "contains", previousPod)
        && !(boolean) call(Spark.executorPods(), "contains", previousPod);
    refusals = refused ? refusals + 1 : 0;
    return backOff(refusals, LONGEST_REFUSAL_PAUSE_MILLIS);
  }

  /** An executor that got as far as a task can start, so a query's crashes cause no pause. */
  private static long afterCrashes(Object backend) {
    Object lifecycle = field(backend, "lifecycleManager", "lifecycleEventHandler");
    int crashed = (int) get(field(lifecycle, "failedExecutorIds"), "size");
    long tasks = ((AtomicLong) get(Spark.context(), "taskScheduler", "nextTaskId")).get();
    boolean newCrashes = crashed > crashedPods;
    fruitlessRounds = tasks > launchedTasks ? 0 : fruitlessRounds + (newCrashes ? 1 : 0);
    crashedPods = crashed;
    launchedTasks = tasks;
    if (fruitlessRounds >= MOST_FRUITLESS_ROUNDS && tasks == 0
        && (boolean) get(backend, "getExecutorIds", "isEmpty")) {
      Extension.stopDriver(
          "no executor could start, in " + crashed + " tries", SPARKS_EXIT_CODE_FOR_FAILED_EXECUTORS);
    }
    return newCrashes ? backOff(fruitlessRounds, LONGEST_CRASH_PAUSE_MILLIS) : 0;
  }

  private static long backOff(int failures, long longest) {
    return failures == 0 ? 0 : Math.min(FIRST_PAUSE_MILLIS << Math.min(failures - 1, 16), longest);
  }

  /** In slices, since Spark's shutdown waits for this thread. */
  private static void pause(long millis) {
    Object context = Spark.context();
    for (long left = millis; left > 0 && !(boolean) get(context, "isStopped"); left -= 100) {
      Extension.sleep(100);
    }
  }
}
