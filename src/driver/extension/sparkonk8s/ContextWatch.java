package sparkonk8s;

import java.util.concurrent.TimeUnit;

/**
 * Ends the driver when its SparkContext has stopped, as after a failure of the scheduler. Connect would
 * go on listening, and the pod would look healthy while no query could ever run again.
 */
final class ContextWatch extends Thread {
  ContextWatch() {
    super("spark-on-k8s-context-watch");
    setDaemon(true);
  }

  @Override
  public void run() {
    try {
      Object environment = Reflect.singleton("org.apache.spark.SparkEnv");
      // Spark sets this when the context starts, and clears it as the last step of stopping.
      for (boolean started = false;; TimeUnit.SECONDS.sleep(1)) {
        boolean present = Reflect.call(environment, "get") != null;
        if (started && !present) {
          break;
        }
        started = present;
      }
      TimeUnit.SECONDS.sleep(3); // An orderly shutdown ends in this time, with its own exit code.
      Extension.log("stopping: the SparkContext has stopped");
      System.exit(1);
    } catch (InterruptedException | Reflect.Mismatch e) {
      Extension.log("cannot watch the SparkContext: " + e);
    }
  }
}
