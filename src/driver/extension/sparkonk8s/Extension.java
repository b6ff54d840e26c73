package sparkonk8s;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.Function1;

/** The entry point. Spark finds it as a service, which leaves spark.sql.extensions to the user. */
public final class Extension implements SparkSessionExtensionsProvider {
  private static final AtomicBoolean loaded = new AtomicBoolean();

  @Override
  public Object apply(Object extensions) {
    String idleSeconds = System.getenv("SPARK_ON_K8S_IDLE_SECONDS");
    if (!loaded.getAndSet(true)) {
      new ContextWatch().start();
      if (idleSeconds != null) {
        IdleStop.start(idleSeconds);
      }
    }
    Function1<Object, Object> ruleForSession = session -> {
      Activity.observe(session);
      return new WriteGuard(session);
    };
    Reflect.call(extensions, "injectCheckRule", ruleForSession);
    return null;
  }

  /** Bypasses Spark's logger, so that no log level hides the message. */
  static void log(String message) {
    System.err.println("spark-on-k8s: " + message);
  }
}
