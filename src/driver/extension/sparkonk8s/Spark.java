package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.field;
import static sparkonk8s.Reflect.get;
import static sparkonk8s.Reflect.orNull;
import static sparkonk8s.Reflect.singleton;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;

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

  static boolean connectHasStarted() {
    return (boolean) get(connect(), "started");
  }

  static InetSocketAddress connectAddress() {
    return (InetSocketAddress) get(connect(), "bindingAddress");
  }

  /** Connect's SessionHolders. */
  static List<Object> sessions() {
    return List.copyOf(sessionsByKey().values());
  }

  /** The SparkSession; null before its first request has been served. */
  static Object session(Object key) {
    Object holder = sessionsByKey().get(key);
    return holder == null ? null : get(holder, "session");
  }

  static Object openSession(Object request) {
    return get(call(get(connect(), "sessionManager"), "getOrCreateIsolatedSession", sessionKey(request),
                   singleton("scala.None")),
        "session");
  }

  private static Map<?, ?> sessionsByKey() {
    return (Map<?, ?>) field(get(connect(), "sessionManager"), "sessionStore");
  }

  /** Connect's ExecuteHolders. Each stays until its client has collected the result and said so. */
  static List<Object> executions() {
    return Reflect.elements(get(connect(), "executionManager", "listExecuteHolders"));
  }

  static Object sessionKey(Object request) {
    return call(singleton("org.apache.spark.sql.connect.service.SessionKey"), "apply",
        get(request, "getUserContext", "getUserId"), get(request, "getSessionId"));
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

  static void setForHadoop(String key, String value) {
    call(get(context(), "hadoopConfiguration"), "set", key, value);
  }

  static boolean defaultFileSystemIsLocal() {
    return ((String) call(get(context(), "hadoopConfiguration"), "getTrimmed", "fs.defaultFS"))
        .startsWith("file:");
  }

  /** Spark's own setter would open the file system, which start-up should not wait for. */
  static void checkpointIfNowhereElse(String folder) {
    if (orNull(get(context(), "getCheckpointDir")) == null) {
      call(context(), "checkpointDir_$eq", Reflect.option(folder));
    }
  }

  /** Adds to a list of classes, and keeps the user's. */
  static void register(String key, Class<?> type) {
    String others = setting(key);
    if (!others.contains(type.getName())) {
      set(key, others.isBlank() ? type.getName() : others + "," + type.getName());
    }
  }

  /** The executors' pods by their number, as the driver's watch of the API server has them. */
  static Object executorPods() {
    Object store = field(get(context(), "schedulerBackend"), "snapshotsStore");
    return get(field(store, "currentSnapshot"), "executorPods");
  }
}
