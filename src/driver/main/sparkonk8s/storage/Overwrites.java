package sparkonk8s.storage;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.connect.proto.Command;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.parser.ParseException;
import sparkonk8s.Log;
import sparkonk8s.Pod;
import sparkonk8s.Server;
import sparkonk8s.spark.Commands;
import sparkonk8s.spark.Committing;
import sparkonk8s.spark.Context;
import sparkonk8s.spark.Execution;
import sparkonk8s.spark.Scala;
import sparkonk8s.spark.Tables;

/**
 * Spark overwrites by deleting first, so a write that then fails or dies would lose the old rows.
 * On the disk they are only set aside, each in a folder with its location and, for a dropped table,
 * the statements that make it again.
 */
public final class Overwrites {
  private static final String SEPARATOR = "\0";

  private final Context context;
  private final Store store;
  private final Path folder = Pod.DISK.resolve("overwritten");

  /** For tables that are about to be dropped and written anew, by location. */
  private final Map<Path, String> definitions = new ConcurrentHashMap<>();

  private final Map<Path, Execution> executions = new ConcurrentHashMap<>();

  public Overwrites(Server server) {
    context = server.context;
    store = server.store;
  }

  /** Before a request that may run a query is served. Its own failures only end in the log. */
  public void prepareFor(Command command, Supplier<SparkSession> session) {
    try {
      settle(session);
      if (Commands.replacesTable(command)) {
        expect(session.get(), command.getWriteOperation().getTable().getTableName());
      }
    } catch (Exception e) { // Spark's own are checked ones.
      Log.say("cannot guard an overwrite: " + e);
    }
  }

  private void expect(SparkSession session, String given) throws IOException, ParseException {
    Tables tables = new Tables(session);
    TableIdentifier identifier = tables.find(given);
    CatalogTable table = identifier == null ? null : tables.metadata(identifier);
    URI location = table == null ? null : Tables.location(table);
    if (location == null
        || !"disk".equals(location.getScheme())
        || "delta".equals(Scala.orNull(table.provider()))) {
      return;
    }
    String name = table.identifier().quotedString();
    String definition = session.sql("SHOW CREATE TABLE " + name).head().getString(0);
    definitions.put(
        store.locate("disk:" + location.getPath()),
        definition.replaceFirst("CREATE TABLE", "CREATE TABLE IF NOT EXISTS")
            + (table.partitionColumnNames().isEmpty()
                ? ""
                : SEPARATOR + "ALTER TABLE " + name + " RECOVER PARTITIONS"));
  }

  /** In place of a deletion by the driver. False if that is no part of an overwrite. */
  public boolean setAside(String location) throws IOException {
    if (!location.startsWith("disk:")) {
      return false;
    }
    Path path = store.locate(location);
    String definition = definitions.remove(path);
    if (path.endsWith("_temporary") && Committing.isAborting()) {
      markUnfinished(path.getParent());
    }
    Execution execution =
        definition != null || Committing.isClearingForOverwrite() ? ofThisThread() : null;
    if (execution == null || !Files.exists(path)) {
      return false;
    }
    Path kept = folder.resolve(UUID.randomUUID().toString());
    executions.put(kept, execution);
    Files.writeString(
        Files.createDirectories(kept).resolve("location"),
        location + (definition == null ? "" : SEPARATOR + definition));
    Files.move(path, kept.resolve("files"));
    return true;
  }

  private Execution ofThisThread() {
    String tags = context.localProperties().getProperty("spark.job.tags", "");
    return Execution.all().stream()
        .filter(each -> tags.contains(each.jobTag()))
        .findAny()
        .orElse(null);
  }

  /** A write into `target` is given up, perhaps with some of its files in place already. */
  public void markUnfinished(Path target) throws IOException {
    for (Path kept : allKept()) {
      try {
        if (store.pathOf(recordOf(kept).get(0)).startsWith(target)) {
          Files.writeString(kept.resolve("unfinished"), "");
        }
      } catch (NoSuchFileException e) {
        // It is another write's, and is just being made or freed.
      }
    }
  }

  private List<Path> allKept() {
    File[] all = folder.toFile().listFiles();
    return all == null ? List.of() : Stream.of(all).map(File::toPath).toList();
  }

  private static List<String> recordOf(Path kept) throws IOException {
    return List.of(Files.readString(kept.resolve("location")).split(SEPARATOR));
  }

  /** Deletes what the writes that succeeded have set aside. */
  public void free() throws IOException {
    settle(null);
  }

  /**
   * With a session it also restores, so that no request sees a table between its failure and its
   * return.
   */
  private synchronized void settle(Supplier<SparkSession> session) throws IOException {
    for (Path kept : allKept()) {
      Execution execution = executions.get(kept);
      // Before the outcome, which is final only once the work has ended.
      boolean computing = execution != null && execution.isComputing();
      // With no execution, it is from a driver that died.
      boolean failed = execution == null || execution.hasFailed();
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
      executions.remove(kept);
    }
  }

  private void restore(Path kept, Supplier<SparkSession> session) throws IOException {
    List<String> parts = recordOf(kept);
    Path path = store.locate(parts.get(0)); // which first marks what a dead driver left
    String[] present = path.toFile().list();
    if (present != null
        && present.length > 0
        && !List.of(present).contains("_temporary")
        && !Files.exists(kept.resolve("unfinished"))) {
      return; // This write was committed, and something after it failed.
    }
    Store.deleteAll(path);
    try {
      // First, since Spark makes no table where there are files.
      parts.stream().skip(1).limit(1).forEach(statement -> session.get().sql(statement));
    } finally {
      Store.deleteAll(path);
      Files.createDirectories(path.getParent());
      Files.move(kept.resolve("files"), path);
    }
    parts.stream().skip(2).forEach(statement -> session.get().sql(statement));
    Log.say("an overwrite of " + parts.get(0) + " did not finish, so its old rows are back");
  }
}
