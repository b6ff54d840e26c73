package sparkonk8s;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;

/** Decides which paths within the server a session may write. */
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
  private static final String ON_THEIR_WAY_TO_A_NOTEBOOK = "/downloads";
  static final String SHARED_PATHS = System.getenv().getOrDefault("SPARK_ON_K8S_SHARED_PATHS", "");

  private final Object session;

  Destinations(Object session) {
    this.session = session;
  }

  void requireWarehouse(String scheme, String path) {
    if (scheme.equals("file") && isUnder(path, NO_WAREHOUSE)) {
      throw new Refusal(
          "This server has no place for tables: spark.sql.warehouse.dir is not set. Create it with " + disk()
          + ", which keeps them, or with " + option("--warehouse", "warehouse=") + " naming " + sharedPlaces()
          + "; or use a temporary view.");
    }
  }

  void requireShared(String scheme, String path) {
    requireWarehouse(scheme, path);
    if (scheme.equals("disk")) {
      requireDiskWithRoom();
    } else if (scheme.equals("scratch") && !isUnder(path, ON_THEIR_WAY_TO_A_NOTEBOOK)) {
      throw new Refusal("Refusing to write to scratch:" + path + ": it ends with the server. Write to "
          + lastingPlaces() + ".");
    } else if (scheme.equals("file") && !isAllowed(path)) {
      throw new Refusal("Refusing to write to file:" + path
          + ": that path is local to each pod, so the data would be scattered over the executors and lost. Write to "
          + lastingPlaces() + ", or create the server with "
          + option("--allow-local-writes", "allow_local_writes=True") + ".");
    }
  }

  /** A sink that is written to again from a new checkpoint skips rows, or gets them twice. */
  void requireLastingCheckpoint(String scheme, String path) {
    if (scheme.equals("disk")) {
      requireDiskWithRoom();
    } else if (scheme.equals("scratch") || !isAllowed(path)) {
      throw new Refusal("Refusing the checkpoint at " + scheme + ":" + path
          + ": that path is local to each pod and ends with the server, while the stream's output lasts, so the next run "
          + "would drop or repeat rows. A stream cannot use the notebook's files either. Point checkpointLocation to "
          + lastingPlaces() + ".");
    }
  }

  /** Checked here too, since an overwrite deletes the old data before it writes. */
  private void requireDiskWithRoom() {
    if (Store.DISK == null) {
      throw new Refusal("This server has no disk. Create it with " + disk() + ".");
    }
    try {
      Store.requireRoom(Store.DISK);
    } catch (IOException e) {
      throw new Refusal(e.getMessage());
    }
  }

  private String disk() {
    return option("--disk 20g", "disk=\"20g\"");
  }

  private String lastingPlaces() {
    return "disk:/PATH" + (Store.DISK == null ? " on a server with " + disk() : "") + ", " + sharedPlaces();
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
