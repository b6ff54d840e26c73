package sparkonk8s.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;

/** A minor release of Spark. */
public record Release(int major, int minor) {
  /** The last line of tests/versions/matrix.txt. */
  public static final Release NEWEST_TESTED = new Release(4, 3);

  /** From a version such as 4.1.2 or 4.2.0-vendor. */
  public static Release of(String version) {
    String[] parts = version.split("\\D");
    return new Release(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]));
  }

  public static Release running() {
    // Spark's own reader would initialise its classes, which only its main thread may while it
    // starts.
    Properties build = new Properties();
    try (InputStream file = Release.class.getResourceAsStream("/spark-version-info.properties")) {
      build.load(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return of(build.getProperty("version"));
  }

  public static boolean hasConnect() {
    return Release.class.getResource(
            "/org/apache/spark/sql/connect/service/SparkConnectServer.class")
        != null;
  }

  /** Spark can be built without it. */
  public static boolean hasHive() {
    return Release.class.getResource("/org/apache/spark/sql/hive/HiveSessionStateBuilder.class")
        != null;
  }

  public boolean isAtLeast(Release other) {
    return major != other.major ? major > other.major : minor >= other.minor;
  }

  public boolean isTested() {
    return NEWEST_TESTED.isAtLeast(this);
  }

  @Override
  public String toString() {
    return major + "." + minor;
  }
}
