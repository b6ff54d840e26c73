package sparkonk8s.spark;

import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/** A session's settings, without the checks and the defaults of its public ones. */
public record Settings(SQLConf conf) {
  public static Settings of(SparkSession session) {
    return new Settings(session.sessionState().conf());
  }

  /** Of the session for which this thread works, in a task too. Empty if it is not set. */
  public static String current(String key) {
    TaskContext task = TaskContext.get();
    String value =
        task != null ? task.getLocalProperty(key) : SQLConf.get().getConfString(key, null);
    return value == null ? "" : value;
  }

  public boolean has(String key) {
    return conf.contains(key);
  }

  /** Empty if it is not set. */
  public String get(String key) {
    return has(key) ? conf.getConfString(key) : "";
  }

  public void set(String key, String value) {
    conf.setConfString(key, value);
  }
}
