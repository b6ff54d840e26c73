package sparkonk8s;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.Function1;

/**
 * The entry point. Spark finds it as a service, which leaves spark.sql.extensions to the user. It runs after
 * the SparkContext has started, and before Connect does.
 */
public final class Extension implements SparkSessionExtensionsProvider {
  /** Clients read this setting to learn that the extension is at work, and what it understands. */
  private static final String VERSION_KEY = "spark.sparkOnK8s.extension";
  private static final String VERSION = "1";
  private static final AtomicBoolean loaded = new AtomicBoolean();

  @Override
  public Object apply(Object extensions) {
    Function1<Object, Object> ruleForSession = session -> {
      Activity.observe(session);
      return new WriteGuard(session);
    };
    Reflect.call(extensions, "injectCheckRule", ruleForSession);
    if (!loaded.getAndSet(true)) {
      start();
    }
    return null;
  }

  private static void start() {
    Spark.register("spark.kubernetes.executor.pod.featureSteps", ExecutorPacing.class);
    new ContextWatch().start();
    String idleSeconds = System.getenv("SPARK_ON_K8S_IDLE_SECONDS");
    if (idleSeconds != null) {
      IdleStop.start(idleSeconds);
    }
    // Last, since Spark only logs a provider that throws.
    Spark.set(VERSION_KEY, VERSION);
    log("the extension is loaded");
  }

  /** Bypasses Spark's logger, so that no log level hides the message. */
  static void log(String message) {
    System.err.println("spark-on-k8s: " + message);
  }

  static void sleep(long millis) {
    LockSupport.parkNanos(millis * 1_000_000);
  }

  /** On a thread of its own, since Spark's shutdown hook may wait for the caller's. */
  static void stopDriver(String reason, int exitCode) {
    log("stopping: " + reason);
    new Thread(() -> System.exit(exitCode)).start();
  }
}
