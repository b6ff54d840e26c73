package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;

import java.util.List;
import java.util.Map;

/** Samples what the Connect server is doing. */
final class Activity {
  private static final String SERVICE = "org.apache.spark.sql.connect.service.SparkConnectService";

  /** Common to all sessions. Null until one has analyzed a plan, before which no job or stream exists. */
  private static volatile Object sharedState;

  private Object lastMarks;

  static void observe(Object session) {
    try {
      sharedState = get(session, "sharedState");
    } catch (Reflect.Mismatch e) {
      sharedState = e; // Sampling it fails, so the server stays up; queries must not fail for this.
    }
  }

  /** Whether work is under way, or there was any call or work since the previous sample. */
  boolean sample() {
    Object service = Reflect.singleton(SERVICE);
    if (!(boolean) get(service, "started")) {
      return true;
    }
    // Left holds the time at which the last execution ended; Right holds the current ones.
    Object executions = get(service, "listActiveExecutions");
    if ((boolean) get(executions, "isRight")) {
      return true;
    }
    // Spark's timestamps are only compared with their earlier selves, so their clocks do not matter.
    Object sessions = get(service, "sessionManager");
    Object marks = List.of(get(executions, "value"),
        Math.max(lastAccess(get(sessions, "listActiveSessions")),
            lastAccess(get(sessions, "listClosedSessions"))));
    boolean changed = !marks.equals(lastMarks);
    lastMarks = marks;
    return changed || hasStreamOrJob() || isServingCall();
  }

  private static long lastAccess(Object sessions) {
    long latest = 0;
    for (Object each = get(sessions, "iterator"); (boolean) call(each, "hasNext");) {
      latest = Math.max(latest, (long) get(each, "next", "lastAccessTimeMs"));
    }
    return latest;
  }

  private static boolean hasStreamOrJob() {
    Object state = sharedState;
    if (state == null) {
      return false;
    }
    Map<?, ?> streams = (Map<?, ?>) get(state, "activeStreamingQueries");
    int[] jobs = (int[]) get(state, "sparkContext", "statusTracker", "getActiveJobIds");
    return !streams.isEmpty() || jobs.length > 0;
  }

  /** Spark records only the start of an Analyze call, which can spend minutes listing files. */
  private static boolean isServingCall() {
    for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
      for (StackTraceElement frame : stack) {
        if (frame.getClassName().equals(SERVICE)) {
          return true;
        }
      }
    }
    return false;
  }
}
