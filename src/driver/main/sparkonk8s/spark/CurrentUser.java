package sparkonk8s.spark;

import org.apache.spark.sql.catalyst.CurrentUserContext$;

/** What current_user() gives, and who owns a new table. */
public final class CurrentUser {
  private CurrentUser() {}

  /** Null for the JVM's own user. */
  public static void set(String name) {
    CurrentUserContext$.MODULE$.CURRENT_USER().set(name);
  }
}
