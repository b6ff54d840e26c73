package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.util.AbstractSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives each session's Python workers that session's environment. Executors follow a setting of Spark's. The
 * driver's own workers follow only PYSPARK_PYTHON, which Connect's planner reads whenever it meets Python
 * code. So that one reader is shown the session's value, and that is also when a plain client's is asked for.
 */
final class PythonChoice {
  static final boolean ENABLED = System.getenv("SPARK_ON_K8S_IMAGE_PYTHON") == null;
  private static final String PROGRAM = "spark.sql.execution.pyspark.python";
  /** Empty until it is chosen. Then "workers", or "all" if it also serves foreachBatch. */
  private static final String SERVES = "spark.sparkOnK8s.pythonServes";
  private static final String FIRST_PROGRAM = "spark.sparkOnK8s.firstPython";
  private static final String OURS = Extension.FOLDER + "/python/";
  private static final Set<String> readyOnDriver = ConcurrentHashMap.newKeySet();

  private PythonChoice() {}

  static void install() {
    Map<String, String> real = Map.copyOf(System.getenv());
    Set<Map.Entry<String, String>> shown = new AbstractSet<>() {
      @Override
      public Iterator<Map.Entry<String, String>> iterator() {
        String program = programForCaller();
        Map<String, String> variables = real;
        if (!program.isEmpty()) {
          variables = new HashMap<>(real);
          variables.put("PYSPARK_PYTHON", program);
        }
        return variables.entrySet().iterator();
      }

      @Override
      public int size() {
        return real.size();
      }
    };
    try {
      Field entries = System.getenv().getClass().getDeclaredField("entrySet");
      entries.setAccessible(true);
      entries.set(System.getenv(), shown);
    } catch (ReflectiveOperationException | RuntimeException e) {
      Extension.log("on this Java, the driver's Python workers stay with the image's Python: " + e);
    }
  }

  /**
   * Spark passes settings to the tasks of queries, but not to those of ML. A request's thread inherits this.
   */
  static void passToTasks(Object session) {
    String program = session == null ? "" : setting(session, PROGRAM);
    Properties properties = (Properties) get(Spark.context(), "getLocalProperties");
    if (program.isEmpty()) {
      properties.remove(PROGRAM);
    } else {
      properties.put(PROGRAM, program);
    }
  }

  /** Empty for the image's. */
  private static String programForCaller() {
    if (!StackWalker.getInstance().walk(frames -> frames.limit(20).anyMatch(PythonChoice::asksForPython))) {
      return "";
    }
    Object session =
        Reflect.orNull(get(Reflect.singleton("org.apache.spark.sql.SparkSession"), "getActiveSession"));
    if (session == null) {
      return "";
    }
    List<String> callers =
        StackWalker.getInstance().walk(frames -> frames.map(each -> each.getMethodName()).toList());
    boolean isStream =
        callers.stream().anyMatch(name -> name.matches("handle(WriteStream|StreamingQuery).*"));
    askIfUnchosen(session, isStream);
    String program = setting(session, PROGRAM);
    if (!program.startsWith(OURS)) {
      return "";
    }
    if (isStream
        || callers.stream().anyMatch(name -> name.matches("transformPython(DataSource|TableFunction)"))) {
      prepareDriver(program);
      return program;
    }
    // Executors take the setting anyway, and a function that named another program would miss its cached
    // rows.
    if (setting(session, FIRST_PROGRAM).isEmpty()) {
      set(session, FIRST_PROGRAM, program);
    }
    return setting(session, FIRST_PROGRAM);
  }

  private static boolean asksForPython(StackWalker.StackFrame frame) {
    return frame.getClassName().endsWith(".SparkConnectPlanner")
        && frame.getMethodName().startsWith("pythonExec");
  }

  private static void askIfUnchosen(Object session, boolean isStream) {
    String serves = setting(session, SERVES);
    String program = setting(session, PROGRAM);
    boolean usersOwn = !program.isEmpty() && !program.startsWith(OURS);
    String version = Clients.pythonOf(session);
    if (usersOwn || version == null || serves.equals("all") || serves.equals("workers") && !isStream) {
      return;
    }
    String offered = PythonOffers.demand(version, isStream);
    if (!offered.isEmpty()) {
      set(session, PROGRAM, offered);
      passToTasks(session);
    } else if (!ImagePython.has(version)) {
      throw new Destinations.Refusal("The image has no Python " + version
          + ", which this session's functions need, and "
          + "nothing is connected that could send it. Keep this running on the client's machine: "
          + "spark-on-k8s connect up NAME --attach " + Spark.setting("spark.app.id"));
    }
    set(session, SERVES, isStream ? "all" : "workers");
  }

  /** Spark gives a stream's worker ten seconds to start, which is too little to unpack and compile. */
  private static void prepareDriver(String program) {
    if (readyOnDriver.contains(program)) {
      return;
    }
    try {
      ProcessBuilder warmUp = new ProcessBuilder(program, "-c", "import pyspark.sql.connect.session");
      warmUp.redirectErrorStream(true).start().getInputStream().transferTo(System.err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    readyOnDriver.add(program);
  }

  private static String setting(Object session, String key) {
    return (String) call(get(session, "sessionState", "conf"), "getConfString", key, "");
  }

  private static void set(Object session, String key, String value) {
    call(get(session, "sessionState", "conf"), "setConfString", key, value);
  }
}
