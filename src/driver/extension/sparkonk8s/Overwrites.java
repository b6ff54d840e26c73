package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Spark overwrites by deleting first, so a write that then fails or dies would lose the old rows. On the disk
 * they are only set aside, each in a folder with its location and, for a dropped table, the statements that
 * make it again.
 */
final class Overwrites {
  private static final Path FOLDER = Store.DISK == null ? null : Store.DISK.resolve("overwritten");
  /** For tables that are about to be dropped and written anew, by location. */
  private static final Map<Path, String> DEFINITIONS = new ConcurrentHashMap<>();
  private static final Map<Path, Object> EXECUTIONS = new ConcurrentHashMap<>();
  private static final String SEPARATOR = "\0";

  private Overwrites() {}

  /** Before a request that may run a query is served. Its own failures only end in the log. */
  static void prepareFor(Object request) {
    String kind = request.getClass().getSimpleName();
    if (FOLDER == null || !kind.equals("ExecutePlanRequest") && !kind.equals("AnalyzePlanRequest")) {
      return;
    }
    try {
      settle(() -> Spark.openSession(request));
      Object write =
          kind.startsWith("Execute") ? get(request, "getPlan", "getCommand", "getWriteOperation") : null;
      if (write != null && RequestGuard.replacesTable(write)) {
        expect(Spark.openSession(request), (String) get(write, "getTable", "getTableName"));
      }
    } catch (Exception e) { // Spark's own are checked ones.
      Extension.log("cannot guard an overwrite: " + e);
    }
  }

  private static void expect(Object session, String given) throws IOException {
    Locations locations = new Locations(session);
    Object identifier = locations.existingTable(given);
    Object table = identifier == null ? null : call(locations.catalog(), "getTableMetadata", identifier);
    String location = table == null ? "" : String.valueOf(Locations.stored(table));
    if (!location.startsWith("disk:") || "delta".equals(Reflect.orNull(get(table, "provider")))) {
      return;
    }
    String name = (String) get(table, "identifier", "quotedString");
    String definition =
        (String) call(get(call(session, "sql", "SHOW CREATE TABLE " + name), "head"), "getString", 0);
    boolean partitioned = !(boolean) get(table, "partitionColumnNames", "isEmpty");
    DEFINITIONS.put(Store.locate("disk:" + get(Locations.stored(table), "getPath")),
        definition.replaceFirst("CREATE TABLE", "CREATE TABLE IF NOT EXISTS")
            + (partitioned ? SEPARATOR + "ALTER TABLE " + name + " RECOVER PARTITIONS" : ""));
  }

  /** In place of a deletion by the driver. False if that is no part of an overwrite. */
  static boolean setAside(String location) throws IOException {
    if (FOLDER == null || DriverPort.rpcSecret == null || !location.startsWith("disk:")) {
      return false;
    }
    Path path = Store.locate(location);
    String definition = DEFINITIONS.remove(path);
    if (path.endsWith("_temporary") && isCalledBy("abortJob")) {
      markUnfinished(path.getParent());
    }
    boolean overwrites = definition != null || isCalledBy("deleteMatchingPartitions");
    String tags = String.valueOf(call(Spark.context(), "getLocalProperty", "spark.job.tags"));
    Object execution = !overwrites ? null
                                   : Spark.executions()
                                         .stream()
                                         .filter(each -> tags.contains((String) get(each, "jobTag")))
                                         .findAny()
                                         .orElse(null);
    if (execution == null || !Files.exists(path)) {
      return false;
    }
    Path kept = FOLDER.resolve(UUID.randomUUID().toString());
    EXECUTIONS.put(kept, execution);
    Files.writeString(Files.createDirectories(kept).resolve("location"),
        location + (definition == null ? "" : SEPARATOR + definition));
    Files.move(path, kept.resolve("files"));
    return true;
  }

  private static boolean isCalledBy(String method) {
    return StackWalker.getInstance().walk(
        frames -> frames.anyMatch(each -> each.getMethodName().equals(method)));
  }

  /** A write into `folder` is given up, perhaps with some of its files in place already. */
  static void markUnfinished(Path folder) throws IOException {
    for (Path kept : allKept()) {
      try {
        if (Store.pathOnDisk(recordOf(kept).get(0)).startsWith(folder)) {
          Files.writeString(kept.resolve("unfinished"), "");
        }
      } catch (NoSuchFileException e) {
        // It is another write's, and is just being made or freed.
      }
    }
  }

  private static List<Path> allKept() {
    File[] all = FOLDER == null ? null : FOLDER.toFile().listFiles();
    return all == null ? List.of() : Stream.of(all).map(File::toPath).toList();
  }

  private static List<String> recordOf(Path kept) throws IOException {
    return List.of(Files.readString(kept.resolve("location")).split(SEPARATOR));
  }

  /** With a session it also restores, so that no request sees a table between its failure and its return. */
  static synchronized void settle(Supplier<Object> session) throws IOException {
    for (Path kept : allKept()) {
      Object execution = EXECUTIONS.get(kept);
      // Before the outcome, which is final only once the work has ended.
      boolean computing = execution != null && Activity.isComputing(execution);
      // With no execution, it is from a driver that died.
      boolean failed = execution == null
          || Stream.of("hasError", "hasCanceled")
                 .anyMatch(outcome
                     -> Boolean.TRUE.equals(Reflect.orNull(get(execution, "eventsManager", outcome))));
      if (!failed && computing) {
        continue;
      }
      if (failed && Files.exists(kept.resolve("files"))) {
        if (session == null) {
          continue;
        }
        restore(kept, session);
      }
      Store.deleteAll(kept);
      EXECUTIONS.remove(kept);
    }
  }

  private static void restore(Path kept, Supplier<Object> session) throws IOException {
    List<String> parts = recordOf(kept);
    Path path = Store.locate(parts.get(0)); // which first marks what a dead driver left
    String[] present = path.toFile().list();
    if (present != null && present.length > 0 && !List.of(present).contains("_temporary")
        && !Files.exists(kept.resolve("unfinished"))) {
      return; // This write was committed, and something after it failed.
    }
    Store.deleteAll(path);
    try {
      // First, since Spark makes no table where there are files.
      parts.stream().skip(1).limit(1).forEach(statement -> call(session.get(), "sql", statement));
    } finally {
      Store.deleteAll(path);
      Files.createDirectories(path.getParent());
      Files.move(kept.resolve("files"), path);
    }
    parts.stream().skip(2).forEach(statement -> call(session.get(), "sql", statement));
    Extension.log("an overwrite of " + parts.get(0) + " did not finish, so its old rows are back");
  }
}
