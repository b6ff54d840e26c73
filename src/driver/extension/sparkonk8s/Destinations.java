package sparkonk8s;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;

/** Decides which paths of a pod's own file system a session may write. */
final class Destinations {
  @SuppressWarnings("serial")
  static final class Refusal extends IllegalArgumentException {
    Refusal(String message) {
      super(message);
    }
  }

  static final boolean LOCAL_WRITES_ALLOWED = "1".equals(System.getenv("SPARK_ON_K8S_ALLOW_LOCAL_WRITES"));

  /** The value of spark.sql.warehouse.dir on a server that was given no warehouse. */
  private static final String NO_WAREHOUSE = "/proc/set-spark.sql.warehouse.dir";
  private static final String SHARED_PATHS = System.getenv().getOrDefault("SPARK_ON_K8S_SHARED_PATHS", "");

  private final Object session;

  Destinations(Object session) {
    this.session = session;
  }

  void requireWarehouse(String path) {
    if (isUnder(path, NO_WAREHOUSE)) {
      throw new Refusal("This server has no warehouse, so it cannot store a managed table: spark.sql.warehouse.dir "
          + "is not set. Create the server with " + option("--warehouse", "warehouse=") + ", naming "
          + sharedPlaces() + "; or give the table a location there; or use a temporary view.");
    }
  }

  void requireShared(String path) {
    requireWarehouse(path);
    if (!isAllowed(path)) {
      throw new Refusal("Refusing to write to file:" + path
          + ": that path is local to each pod, so the data would be scattered over the executors and lost. Write to "
          + sharedPlaces() + ", or create the server with " + option("--allow-local-writes", "allow_local_writes=True") + ".");
    }
  }

  /** A sink that is written to again from a new checkpoint skips rows, or gets them twice. */
  void requireLastingCheckpoint(String path) {
    if (!isAllowed(path)) {
      throw new Refusal("Refusing the checkpoint at file:" + path
          + ": that path is local to each pod and ends with the server, while the stream's output lasts, so "
          + "the next run would drop or repeat rows. Point checkpointLocation to " + sharedPlaces() + ".");
    }
  }

  private String sharedPlaces() {
    return "an object store (s3a://BUCKET/PATH) or a folder on a volume mounted with "
        + option("--volume CLAIM:/PATH", "volumes=[\"CLAIM:/PATH\"]")
        + (SHARED_PATHS.isEmpty() ? "" : " (this server has " + SHARED_PATHS.replace(":", ", ") + ")");
  }

  private String option(String flag, String keyword) {
    return Clients.usesTheSdk(session) ? keyword : flag;
  }

  private static boolean isAllowed(String path) {
    return LOCAL_WRITES_ALLOWED
        || Arrays.stream(SHARED_PATHS.split(":")).anyMatch(mount -> !mount.isEmpty() && isUnder(path, mount));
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
