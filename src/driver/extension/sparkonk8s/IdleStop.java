package sparkonk8s;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** Stops the driver once it has been idle for a given time. */
final class IdleStop extends Thread {
  private final long idleSeconds;
  private final Activity activity = new Activity();
  private boolean uncertain;

  private IdleStop(long idleSeconds) {
    super("spark-on-k8s-idle-stop");
    this.idleSeconds = idleSeconds;
    setDaemon(true);
  }

  static void start(String seconds) {
    if (seconds.matches("[1-9][0-9]{0,17}")) {
      new IdleStop(Long.parseLong(seconds)).start();
    } else {
      Extension.log(
          "the idle timeout is off: SPARK_ON_K8S_IDLE_SECONDS is not a positive number: " + seconds);
    }
  }

  @Override
  public void run() {
    long pollSeconds = Math.max(1, Math.min(idleSeconds / 60, 10));
    long lastActive = System.nanoTime();
    while (true) {
      try {
        TimeUnit.SECONDS.sleep(pollSeconds);
      } catch (InterruptedException e) {
        Extension.log("the idle timeout is off: its thread was interrupted");
        return;
      }
      if (mayBeActive()) {
        lastActive = System.nanoTime();
      } else if (TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - lastActive) >= idleSeconds) {
        stopDriver();
      }
    }
  }

  private boolean mayBeActive() {
    try {
      boolean active = activity.sample();
      uncertain = false;
      return active;
    } catch (Exception | LinkageError | OutOfMemoryError e) {
      if (!uncertain) {
        Extension.log("cannot tell whether the server is idle, so it keeps running: " + e);
      }
      uncertain = true;
      return true;
    }
  }

  private void stopDriver() {
    Extension.log("stopping: idle for " + idleSeconds + " s");
    try {
      Files.writeString(Path.of("/dev/termination-log"), "idle");
    } catch (IOException e) {
      Extension.log("cannot record the reason for stopping: " + e);
    }
    System.exit(0); // Spark's shutdown hook deletes the executors.
  }
}
