package sparkonk8s.storage;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import sparkonk8s.Chores;
import sparkonk8s.Log;
import sparkonk8s.Pod;
import sparkonk8s.Protocol.Sign;
import sparkonk8s.Protocol.Variable;
import sparkonk8s.spark.Context;
import sparkonk8s.spark.Release;

/**
 * Keeps table names in Spark's embedded metastore, on the disk or a volume. It opens at its first
 * use.
 */
public final class Catalog {
  /** The server before this one may still be shutting down. */
  private static final int PATIENCE_MILLIS = 20_000;

  /** Held until the driver ends. */
  private static FileLock lock;

  private Catalog() {}

  public static void configure(Context context) throws IOException {
    String given = System.getenv(Variable.CATALOG);
    if (Pod.DISK != null && !Files.isWritable(Pod.DISK)) {
      Log.haltDriver(Sign.DISK_NOT_WRITABLE + " by this user");
    }
    if (Pod.DISK != null && !lock(Pod.DISK, PATIENCE_MILLIS)) {
      Log.haltDriver(Sign.DISK_IN_USE);
    }
    if (given == null || !Release.hasHive()) {
      return;
    }
    Path folder = Path.of(given);
    // Several servers may share a volume's files, though only one can have its catalog.
    if (Pod.DISK == null && !lockIfWritable(folder)) {
      Log.say(
          Sign.CATALOG_NOT_KEPT
              + ": "
              + folder
              + " is in use by another server, or cannot be written");
      return;
    }
    Path database = folder.resolve("metastore");
    // Derby writes this file last, and refuses a database whose creation broke off.
    if (Files.isDirectory(database) && !Files.exists(database.resolve("service.properties"))) {
      Files.move(database, folder.resolve("unfinished-" + System.currentTimeMillis()));
    }
    System.setProperty("derby.stream.error.file", Pod.SCRATCH + "/derby.log");
    context.set("spark.sql.catalogImplementation", "hive");
    // Hive's filters have a grammar and a meaning of their own. With these two, it only lists the
    // names of the partitions, and Spark chooses among them.
    context.setUnlessSet("spark.sql.hive.metastorePartitionPruning", "false");
    context.setUnlessSet("spark.sql.hive.metastorePartitionPruningFastFallback", "true");
    context
        .hadoop()
        .set("javax.jdo.option.ConnectionURL", "jdbc:derby:" + database + ";create=true");
  }

  private static boolean lockIfWritable(Path folder) {
    try {
      return lock(Files.createDirectories(folder), 0);
    } catch (IOException e) {
      return false;
    }
  }

  private static boolean lock(Path folder, int patienceMillis) throws IOException {
    FileChannel file =
        FileChannel.open(
            folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    for (int waited = 0;
        (lock = file.tryLock()) == null && waited < patienceMillis;
        waited += 250) {
      Chores.sleep(250);
    }
    return lock != null;
  }
}
