package sparkonk8s;

import java.util.concurrent.locks.LockSupport;

/** Work that is done again and again, each kind on a thread that outlives any failure. */
public final class Chores {
  /** Spark throws checked exceptions that it does not declare. */
  public interface Chore {
    void run() throws Exception;
  }

  private static final long LEAST_PAUSE_AFTER_FAILURE_MILLIS = 100;

  private volatile boolean ended;

  /** A run of failures is logged once. */
  public void repeat(String purpose, long pauseMillis, Chore chore) {
    inBackground(
        purpose,
        () -> {
          Throwable failure = null;
          boolean logged = false;
          while (!ended) {
            try {
              // Here, since a full heap can make the logging fail too.
              if (failure != null && !logged) {
                Log.say("cannot " + purpose + ": " + failure);
                logged = true;
              }
              chore.run();
              failure = null;
              logged = false;
            } catch (Throwable e) {
              failure = e;
            }
            sleep(Math.max(pauseMillis, failure == null ? 0 : LEAST_PAUSE_AFTER_FAILURE_MILLIS));
          }
        });
  }

  public void end() {
    ended = true;
  }

  public static void inBackground(String purpose, Runnable work) {
    Thread thread = new Thread(work, Protocol.Sign.LOG + " " + purpose);
    thread.setDaemon(true);
    thread.start();
  }

  public static void sleep(long millis) {
    LockSupport.parkNanos(millis * 1_000_000);
  }
}
