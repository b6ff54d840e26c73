package sparkonk8s;

import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;

/** Stops the driver once it has been idle for a given time. */
final class IdleStop {
  private final long idleSeconds;
  private final Activity activity = new Activity();
  private long lastActive = System.nanoTime();

  IdleStop(long idleSeconds) {
    this.idleSeconds = idleSeconds;
  }

  long pollMillis() {
    return 1000 * Math.max(1, Math.min(idleSeconds / 60, 10));
  }

  void run() throws IOException {
    long idleSince = lastActive;
    lastActive = System.nanoTime(); // If it cannot tell, the server keeps running.
    if (activity.sample()) {
      return;
    }
    if (TimeUnit.NANOSECONDS.toSeconds(lastActive - idleSince) < idleSeconds) {
      lastActive = idleSince;
      return;
    }
    Files.writeString(Extension.TERMINATION_LOG, "idle");
    Extension.stopDriver("idle for " + idleSeconds + " s", 0); // Spark's shutdown hook deletes the executors.
  }
}
