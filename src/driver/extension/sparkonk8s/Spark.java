package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.field;
import static sparkonk8s.Reflect.get;
import static sparkonk8s.Reflect.orNull;
import static sparkonk8s.Reflect.singleton;

/** The parts of the running driver that the extension starts from. */
final class Spark {
  static final String CONNECT_SERVICE = "org.apache.spark.sql.connect.service.SparkConnectService";

  private Spark() {}

  /** Null once it has stopped. */
  static Object context() {
    return orNull(get(singleton("org.apache.spark.SparkContext"), "getActive"));
  }

  static Object connect() {
    return singleton(CONNECT_SERVICE);
  }

  /** The live settings, which new sessions and executor pods are made from. */
  private static Object settings() {
    return get(context(), "conf");
  }

  static String setting(String key) {
    return (String) call(settings(), "get", key, "");
  }

  static void set(String key, String value) {
    call(settings(), "set", key, value);
  }

  /** Adds to a list of classes, and keeps the user's. */
  static void register(String key, Class<?> type) {
    String others = setting(key);
    set(key, others.isBlank() ? type.getName() : others + "," + type.getName());
  }

  /** The executors' pods by their number, as the driver's watch of the API server has them. */
  static Object executorPods() {
    Object store = field(get(context(), "schedulerBackend"), "snapshotsStore");
    return get(field(store, "currentSnapshot"), "executorPods");
  }
}
