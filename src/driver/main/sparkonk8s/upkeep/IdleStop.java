package sparkonk8s.upkeep;

import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;
import sparkonk8s.Log;
import sparkonk8s.Pod;
import sparkonk8s.Protocol.LastWord;
import sparkonk8s.spark.Context;

/** Stops the driver once it has been idle for a given time. */
public final class IdleStop {
  private final long idleSeconds;
  private final Activity activity;
  private long lastActive = System.nanoTime();

  public IdleStop(long idleSeconds, Context context) {
    this.idleSeconds = idleSeconds;
    activity = new Activity(context);
  }

  public long pollMillis() {
    return 1000 * Math.max(1, Math.min(idleSeconds / 60, 10));
  }

  public void run() throws IOException {
    long idleSince = lastActive;
    lastActive = System.nanoTime(); // If it cannot tell, the server keeps running.
    if (activity.sample()) {
      return;
    }
    if (TimeUnit.NANOSECONDS.toSeconds(lastActive - idleSince) < idleSeconds) {
      lastActive = idleSince;
      return;
    }
    Files.writeString(Pod.TERMINATION_LOG, LastWord.IDLE);
    Log.stopDriver(
        "idle for " + idleSeconds + " s", 0); // Spark's shutdown hook deletes the executors.
  }
}
