package sparkonk8s;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Keeps table names in Spark's embedded metastore, on the disk or a volume. It opens at its first use. */
final class Catalog {
  /** The server before this one may still be shutting down. */
  private static final int PATIENCE_MILLIS = 20_000;
  /** Held until the driver ends. */
  private static FileLock lock;

  private Catalog() {}

  static void configure() throws IOException {
    String given = System.getenv("SPARK_ON_K8S_CATALOG");
    if (Store.DISK != null && !Files.isWritable(Store.DISK)) {
      halt("the disk cannot be written by this user");
    }
    if (Store.DISK != null && !lock(Store.DISK, PATIENCE_MILLIS)) {
      halt("another server is using the disk");
    }
    if (given == null
        || ClassLoader.getSystemResource("org/apache/spark/sql/hive/HiveSessionStateBuilder.class") == null) {
      return;
    }
    Path folder = Path.of(given);
    // Several servers may share a volume's files, though only one can have its catalog.
    if (Store.DISK == null && !lockIfWritable(folder)) {
      Extension.log(
          "the catalog is not kept: " + folder + " is in use by another server, or cannot be written");
      return;
    }
    Path database = folder.resolve("metastore");
    // Derby writes this file last, and refuses a database whose creation broke off.
    if (Files.isDirectory(database) && !Files.exists(database.resolve("service.properties"))) {
      Files.move(database, folder.resolve("unfinished-" + System.currentTimeMillis()));
    }
    System.setProperty("derby.stream.error.file", Extension.FOLDER + "/derby.log");
    Spark.set("spark.sql.catalogImplementation", "hive");
    Spark.setForHadoop("javax.jdo.option.ConnectionURL", "jdbc:derby:" + database + ";create=true");
  }

  private static void halt(String reason) {
    Extension.log("stopping: " + reason);
    Runtime.getRuntime().halt(1);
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
        FileChannel.open(folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    for (int waited = 0; (lock = file.tryLock()) == null && waited < patienceMillis; waited += 250) {
      Extension.sleep(250);
    }
    return lock != null;
  }
}
