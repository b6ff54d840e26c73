package sparkonk8s.spark;

import java.util.AbstractSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;

/**
 * The Python that Connect's planner gives a function. It reads PYSPARK_PYTHON whenever it meets
 * Python code, so that one reader is shown another value.
 */
public final class PlannersPython {
  /** Where the function runs. */
  public enum Use {
    EXECUTORS,
    DRIVER_TOO,
    STREAM
  }

  private static final String READER = frame("pythonExec");
  private static final String STREAM = frame("handleWriteStreamOperationStart");
  private static final String LISTENER = frame("handleStreamingQueryManagerCommand");
  private static final String DATA_SOURCE = frame("transformPythonDataSource");
  private static final String TABLE_FUNCTION = frame("transformPythonTableFunction");

  private static final Bind.Member<Object, Set<Map.Entry<String, String>>> VARIABLES =
      Bind.fieldOf(System.getenv().getClass(), Set.class, "entrySet");

  private PlannersPython() {}

  /**
   * `program` is called in the planner's thread, and gives the empty text for the image's Python.
   */
  public static void choose(Function<Use, String> program) {
    Map<String, String> real = Map.copyOf(System.getenv());
    VARIABLES.set(
        System.getenv(),
        new AbstractSet<>() {
          @Override
          public Iterator<Map.Entry<String, String>> iterator() {
            String chosen = Bind.isCalledBy(20, READER) ? program.apply(use()) : "";
            Map<String, String> shown = real;
            if (!chosen.isEmpty()) {
              shown = new HashMap<>(real);
              shown.put("PYSPARK_PYTHON", chosen);
            }
            return shown.entrySet().iterator();
          }

          @Override
          public int size() {
            return real.size();
          }
        });
  }

  private static Use use() {
    if (Bind.isCalledBy(Integer.MAX_VALUE, STREAM, LISTENER)) {
      return Use.STREAM;
    }
    return Bind.isCalledBy(Integer.MAX_VALUE, DATA_SOURCE, TABLE_FUNCTION)
        ? Use.DRIVER_TOO
        : Use.EXECUTORS;
  }

  private static String frame(String method) {
    return Bind.frame(SparkConnectPlanner.class, method);
  }
}
