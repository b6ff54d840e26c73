package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;

/**
 * Keeps the event logs on the disk within a bound. Spark's history server can read only a log's whole start.
 */
final class EventLogs {
  private static final long MOST_BYTES = 256 << 20;
  private static final int DISKS_SHARE = 20;
  private boolean stopped;

  /**
   * The oldest servers' logs go first. The present one gets half of the bound, so that the next server keeps
   * it.
   */
  void run() throws IOException {
    File folder = Store.DISK.resolve("history").toFile();
    File[] logs = folder.listFiles();
    if (logs == null || stopped) {
      return;
    }
    String appId = Spark.setting("spark.app.id");
    Arrays.sort(logs,
        Comparator.comparing((File log) -> log.getName().contains(appId))
            .thenComparing(File::lastModified)
            .reversed());
    long room = Math.min(MOST_BYTES, folder.getTotalSpace() / DISKS_SHARE);
    for (File log : logs) {
      long size = sizeOf(log);
      room -= size;
      if (log.getName().contains(appId) && size > room) {
        call(Spark.context(), "removeSparkListener", Reflect.orNull(get(Spark.context(), "eventLogger")));
        Extension.log("the event log has reached its bound, so later jobs will not be in the history");
        stopped = true;
      } else if (room < 0) {
        Store.deleteAll(log.toPath());
      }
    }
  }

  private static long sizeOf(File file) {
    File[] parts = file.listFiles();
    return parts == null ? file.length() : Arrays.stream(parts).mapToLong(EventLogs::sizeOf).sum();
  }
}
