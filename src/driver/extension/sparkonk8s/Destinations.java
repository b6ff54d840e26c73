package sparkonk8s;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** Decides which paths of a pod's own file system may be written. */
final class Destinations {
  static final boolean LOCAL_WRITES_ALLOWED = "1".equals(System.getenv("SPARK_ON_K8S_ALLOW_LOCAL_WRITES"));

  /** The value of spark.sql.warehouse.dir on a server that was given no warehouse. */
  private static final String NO_WAREHOUSE = "/proc/set-spark.sql.warehouse.dir";
  private static final String SHARED_PATHS = System.getenv().getOrDefault("SPARK_ON_K8S_SHARED_PATHS", "");

  private Destinations() {}

  static void requireWarehouse(String path) {
    if (isUnder(path, NO_WAREHOUSE)) {
      throw new IllegalArgumentException(
          "This server has no warehouse, so it cannot store a managed table: spark.sql.warehouse.dir is not "
          + "set. Create the server with --warehouse, naming an object store (s3a://BUCKET/PATH) or a "
          + "directory on a --volume; or give the table a location there; or use a temporary view.");
    }
  }

  static void requireShared(String path) {
    requireWarehouse(path);
    if (LOCAL_WRITES_ALLOWED) {
      return;
    }
    for (String mount : SHARED_PATHS.split(":")) {
      if (!mount.isEmpty() && isUnder(path, mount)) {
        return;
      }
    }
    String mounts =
        SHARED_PATHS.isEmpty() ? "" : " (this server has " + SHARED_PATHS.replace(":", ", ") + ")";
    throw new IllegalArgumentException("Refusing to write to file:" + path
        + ": that path is local to each pod, so the data would be "
        + "scattered over the executors and lost. Write to an object store (s3a://BUCKET/PATH) or under a "
        + "shared volume mounted with --volume PVC:/PATH" + mounts + ", or create the server with "
        + "--allow-local-writes.");
  }

  private static boolean isUnder(String path, String directory) {
    return components(path).startsWith(components(directory));
  }

  /** Escaped first, because under the POSIX locale Java refuses a Path that is not ASCII. */
  private static Path components(String path) {
    String ascii = URLEncoder.encode(path, StandardCharsets.UTF_8);
    return Path.of(ascii.replace("%2F", "/")).normalize();
  }
}
