package sparkonk8s.upkeep;

import java.util.Arrays;
import org.apache.spark.sql.SparkSession;
import sparkonk8s.spark.Connect;
import sparkonk8s.spark.Context;
import sparkonk8s.spark.Execution;
import sparkonk8s.spark.SessionTimes;
import sparkonk8s.spark.Streams;

/** Samples what the Connect server is doing. */
public final class Activity {
  /** Null until a session has analyzed a plan, before which no stream exists. */
  private static volatile Streams streams;

  private final Context context;
  private long latestCall;

  Activity(Context context) {
    this.context = context;
  }

  public static void observe(SparkSession session) {
    streams = Streams.ofAllSessions(session);
  }

  /** Whether work is under way, or there was any call or work since the previous sample. */
  boolean sample() {
    if (!Connect.hasStarted()) {
      return true;
    }
    // Spark's timestamps are only compared with their earlier selves, so their clock does not
    // matter.
    long latest = SessionTimes.lastCall();
    boolean called = latest != latestCall;
    latestCall = latest;
    return called
        || Execution.all().stream().anyMatch(Execution::isRunning)
        || context.hasJobs()
        || streams != null && streams.anyIsActive()
        || isServingCall();
  }

  /** Spark records only the start of an Analyze call, which can spend minutes listing files. */
  private static boolean isServingCall() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(Connect::isServing);
  }
}
