package sparkonk8s.guard;

import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import sparkonk8s.Refusal;
import sparkonk8s.spark.Scala;
import sparkonk8s.spark.Tables;

/**
 * Checks for a table's files that the catalog does not know of, which Spark would hide or advise
 * deleting.
 */
final class Leftovers {
  /** Locations of tables that have been seen with partitions. */
  private static final Set<URI> WITH_PARTITIONS = ConcurrentHashMap.newKeySet();

  private Leftovers() {}

  /** A table with a location of its own is meant to find files there. */
  static void checkNewTable(Locations locations, TableIdentifier name, URI givenLocation) {
    if (givenLocation != null) {
      return;
    }
    URI location = locations.ofNewTable(name, null);
    List<String> names = locations.namesIn(location);
    if (names.stream()
        .allMatch(
            each -> each.startsWith("_") && !each.equals("_delta_log") || each.startsWith("."))) {
      return;
    }
    String table = name.quotedString();
    String format = names.contains("_delta_log") ? "delta" : "parquet";
    throw new Refusal(
        "The catalog has no table "
            + table
            + ", but its files are at "
            + location
            + ". To register them, with their format in place of "
            + format
            + " if that differs: CREATE TABLE "
            + table
            + " USING "
            + format
            + " LOCATION '"
            + location
            + "'"
            + (format.equals("parquet") && hasPartitionFolders(names)
                ? ", then " + recover(name)
                : "")
            + ". For a new table, choose another name.");
  }

  /**
   * A table that was registered over partition folders reads as empty until they are registered
   * too.
   */
  static void checkRead(Locations locations, LogicalRelation relation) {
    CatalogTable table = Scala.orNull(relation.catalogTable());
    if (table == null
        || !(relation.relation() instanceof HadoopFsRelation files)
        || !(files.location() instanceof CatalogFileIndex)) {
      return;
    }
    URI location = Tables.location(table);
    TableIdentifier name = table.identifier();
    if (WITH_PARTITIONS.contains(location)
        || !locations.tables.exists(name)
        || !location.equals(locations.ofNewTable(name, null))) {
      return;
    }
    if (locations.tables.hasPartitions(name)) {
      WITH_PARTITIONS.add(location);
    } else if (table.tableType().equals(CatalogTableType.EXTERNAL())
        && hasPartitionFolders(locations.namesIn(location))) {
      throw new Refusal(
          "This table would read as empty, because the catalog knows none of the partitions at "
              + location
              + ". To register them: "
              + recover(name));
    }
  }

  private static boolean hasPartitionFolders(List<String> names) {
    return names.stream().anyMatch(name -> name.contains("="));
  }

  private static String recover(TableIdentifier table) {
    return "ALTER TABLE " + table.quotedString() + " RECOVER PARTITIONS";
  }
}
