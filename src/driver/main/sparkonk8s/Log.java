package sparkonk8s;

/** Bypasses Spark's logger, so that no log level hides a message. */
public final class Log {
  private Log() {}

  public static void say(String message) {
    System.err.println(Protocol.Sign.LOG + " " + message);
  }

  /** On a thread of its own, since Spark's shutdown hook may wait for the caller's. */
  public static void stopDriver(String reason, int exitCode) {
    say("stopping: " + reason);
    new Thread(() -> System.exit(exitCode)).start();
  }

  /** For a driver that has not served yet, and so has nothing to put in order. */
  public static void haltDriver(String reason) {
    say("stopping: " + reason);
    Runtime.getRuntime().halt(1);
  }
}
