package sparkonk8s.executors;

import java.util.concurrent.TimeUnit;
import sparkonk8s.Chores;
import sparkonk8s.Log;
import sparkonk8s.Protocol.Sign;
import sparkonk8s.spark.Context;
import sparkonk8s.spark.PodAllocation;

/**
 * Slows Spark's requests for executor pods while they are refused or crash at start. Spark alone
 * asks four times a second.
 */
final class ExecutorPacing {
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long LONGEST_REFUSAL_PAUSE_MILLIS = 10_000;
  private static final long LONGEST_CRASH_PAUSE_MILLIS = 30_000;
  private static final long FORGET_AFTER_NANOS = TimeUnit.MINUTES.toNanos(2);
  private static final int MOST_FRUITLESS_ROUNDS = 8;
  private static final int SPARKS_EXIT_CODE_FOR_FAILED_EXECUTORS = 11;

  private final Context context;
  private final PodAllocation allocation;
  private Long previousPod;
  private long previousRequestNanos;
  private int refusals;
  private int crashedPods;
  private long launchedTasks;
  private int fruitlessRounds;

  ExecutorPacing(Context context) {
    this.context = context;
    allocation = new PodAllocation(context);
  }

  void waitBefore(long executor) {
    if (System.nanoTime() - previousRequestNanos > FORGET_AFTER_NANOS) {
      previousPod = null;
      refusals = fruitlessRounds = 0;
    }
    // In slices, since Spark's shutdown waits for this thread.
    for (long left = Math.max(afterRefusal(), afterCrashes());
        left > 0 && !context.isStopped();
        left -= 100) {
      Chores.sleep(100);
    }
    previousPod = executor;
    previousRequestNanos = System.nanoTime();
  }

  private long afterRefusal() {
    refusals = previousPod != null && !allocation.wasAccepted(previousPod) ? refusals + 1 : 0;
    return backOff(refusals, LONGEST_REFUSAL_PAUSE_MILLIS);
  }

  /** An executor that got as far as a task can start, so a query's crashes cause no pause. */
  private long afterCrashes() {
    int crashed = allocation.crashedPods();
    long tasks = allocation.launchedTasks();
    boolean newCrashes = crashed > crashedPods;
    fruitlessRounds = tasks > launchedTasks ? 0 : fruitlessRounds + (newCrashes ? 1 : 0);
    crashedPods = crashed;
    launchedTasks = tasks;
    if (fruitlessRounds >= MOST_FRUITLESS_ROUNDS && tasks == 0 && !allocation.hasExecutors()) {
      Log.stopDriver(
          Sign.NO_EXECUTOR + ", in " + crashed + " tries", SPARKS_EXIT_CODE_FOR_FAILED_EXECUTORS);
    }
    return newCrashes ? backOff(fruitlessRounds, LONGEST_CRASH_PAUSE_MILLIS) : 0;
  }

  static long backOff(int failures, long longest) {
    return failures == 0 ? 0 : Math.min(FIRST_PAUSE_MILLIS << Math.min(failures - 1, 16), longest);
  }
}
