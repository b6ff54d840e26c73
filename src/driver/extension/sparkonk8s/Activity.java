package sparkonk8s;

import static sparkonk8s.Reflect.get;

import java.util.Map;

/** Samples what the Connect server is doing. */
final class Activity {
  /** Common to all sessions. Null until one has analyzed a plan, before which no job or stream exists. */
  private static volatile Object sharedState;

  private long latestCall;

  static void observe(Object session) {
    try {
      sharedState = get(session, "sharedState");
    } catch (Reflect.Mismatch e) {
      sharedState = e; // Sampling it fails, so the server stays up; queries must not fail for this.
    }
  }

  /** Whether work is under way, or there was any call or work since the previous sample. */
  boolean sample() {
    if (!Spark.connectHasStarted()) {
      return true;
    }
    // Spark's timestamps are only compared with their earlier selves, so their clock does not matter.
    Object sessions = get(Spark.connect(), "sessionManager");
    long latest = Math.max(
        lastAccess(get(sessions, "listActiveSessions")), lastAccess(get(sessions, "listClosedSessions")));
    boolean called = latest != latestCall;
    latestCall = latest;
    return called || Spark.executions().stream().anyMatch(Activity::isRunning) || hasStreamOrJob()
        || isServingCall();
  }

  static boolean isComputing(Object execution) {
    return ((Thread) Reflect.field(Reflect.field(execution, "runner"), "executionThread")).isAlive();
  }

  /** Whether it is still computing, or a client is reading its result. */
  static boolean isRunning(Object execution) {
    if (isComputing(execution)) {
      return true;
    }
    synchronized (execution) {
      return Reflect.elements(Reflect.field(execution, "grpcResponseSenders"))
          .stream()
          .anyMatch(Activity::hasReader);
    }
  }

  /** A sender whose client has gone waits for two more minutes. */
  private static boolean hasReader(Object sender) {
    return !(boolean) get(Reflect.field(sender, "grpcObserver"), "isCancelled");
  }

  private static long lastAccess(Object sessions) {
    return Reflect.elements(sessions)
        .stream()
        .mapToLong(each -> (long) get(each, "lastAccessTimeMs"))
        .max()
        .orElse(0);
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
        if (frame.getClassName().equals(Spark.CONNECT_SERVICE)) {
          return true;
        }
      }
    }
    return false;
  }
}
