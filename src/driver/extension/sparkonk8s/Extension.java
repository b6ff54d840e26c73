package sparkonk8s;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.Function1;

/**
 * The entry point. Spark finds it as a service, which leaves spark.sql.extensions to the user. It runs after
 * the SparkContext has started, and before Connect does.
 */
public final class Extension implements SparkSessionExtensionsProvider {
  static final Path FOLDER = Path.of("/var/spark-on-k8s");
  static final Path TERMINATION_LOG = Path.of("/dev/termination-log");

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
    WarmUp.giveWay();
    try {
      DriverPort.open();
      Catalog.configure();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (PythonChoice.ENABLED) {
      PythonChoice.install();
    }
    Spark.checkpointIfNowhereElse("scratch:/checkpoints");
    Spark.register("spark.kubernetes.executor.pod.featureSteps", ExecutorPacing.class);
    Spark.register("spark.connect.grpc.interceptor.classes", RequestWatch.class);
    repeat("show that the driver answers", 3000, new Heartbeat()::run);
    repeat("release abandoned sessions", 1000, new SessionRelease()::run);
    repeat("remove surplus executors", 300, Scaling::removeSurplus);
    if (Store.DISK != null) {
      repeat("free what was overwritten", 1000, () -> Overwrites.settle(null));
    }
    if (System.getenv("SPARK_ON_K8S_HISTORY") != null) {
      repeat("bound the event logs", 10_000, new EventLogs()::run);
    }
    String idleSeconds = System.getenv("SPARK_ON_K8S_IDLE_SECONDS");
    if (idleSeconds != null) {
      IdleStop idleStop = new IdleStop(Long.parseLong(idleSeconds));
      repeat("tell whether the server is idle", idleStop.pollMillis(), idleStop::run);
    }
    // Last, since Spark only logs a provider that throws.
    Spark.set(VERSION_KEY, PythonChoice.ENABLED ? VERSION + " python" : VERSION);
    log("the extension is loaded");
  }

  interface Chore {
    void run() throws IOException;
  }

  /** On a thread that outlives any failure, a full heap included. A run of failures is logged once. */
  static void repeat(String purpose, long pauseMillis, Chore chore) {
    Thread thread = new Thread(() -> {
      Throwable failure = null;
      for (boolean logged = false;; sleep(failure == null ? pauseMillis : Math.max(pauseMillis, 100))) {
        try {
          if (failure != null && !logged && Spark.context() != null) {
            log("cannot " + purpose + ": " + failure);
            logged = true;
          }
          chore.run();
          failure = null;
          logged = false;
        } catch (IOException | RuntimeException | Error e) {
          failure = e;
        }
      }
    }, "spark-on-k8s: " + purpose);
    thread.setDaemon(true);
    thread.start();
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
