package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;
import static sparkonk8s.Reflect.orNull;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Checks for a table's files that the catalog does not know of, which Spark would hide or advise deleting.
 */
final class Leftovers {
  /** Locations of tables that have been seen with partitions. */
  private static final Set<Object> WITH_PARTITIONS = ConcurrentHashMap.newKeySet();

  private Leftovers() {}

  static void checkNewManagedTable(Locations locations, Object identifier) {
    Object location = locations.ofNewTable(identifier, null);
    List<String> names = locations.namesIn(location);
    if (names.stream().allMatch(
            name -> name.startsWith("_") && !name.equals("_delta_log") || name.startsWith("."))) {
      return;
    }
    String table = (String) get(identifier, "quotedString");
    String format = names.contains("_delta_log") ? "delta" : "parquet";
    throw new Destinations.Refusal("The catalog has no table " + table + ", but its files are at " + location
        + ". To register them, with their format in place of " + format + " if that differs: CREATE TABLE "
        + table + " USING " + format + " LOCATION '" + location + "'"
        + (format.equals("parquet") && hasPartitionFolders(names) ? ", then " + recover(table) : "")
        + ". For a new table, choose another name.");
  }

  /** A table that was registered over partition folders reads as empty until they are registered too. */
  static void checkRead(Locations locations, Object relation) {
    Object table = orNull(get(relation, "catalogTable"));
    if (table == null || !get(relation, "relation").getClass().getSimpleName().equals("HadoopFsRelation")
        || !get(relation, "relation", "location").getClass().getSimpleName().equals("CatalogFileIndex")) {
      return;
    }
    Object location = Locations.stored(table);
    Object identifier = get(table, "identifier");
    if (WITH_PARTITIONS.contains(location) || !locations.exists(identifier)
        || !location.equals(locations.ofNewTable(identifier, null))) {
      return;
    }
    if (!(boolean) get(
            call(locations.catalog(), "listPartitionNames", identifier, Reflect.singleton("scala.None")),
            "isEmpty")) {
      WITH_PARTITIONS.add(location);
    } else if (get(table, "tableType", "name").equals("EXTERNAL")
        && hasPartitionFolders(locations.namesIn(location))) {
      throw new Destinations.Refusal(
          "This table would read as empty, because the catalog knows none of the partitions at " + location
          + ". To register them: " + recover((String) get(identifier, "quotedString")));
    }
  }

  private static boolean hasPartitionFolders(List<String> names) {
    return names.stream().anyMatch(name -> name.contains("="));
  }

  private static String recover(String table) {
    return "ALTER TABLE " + table + " RECOVER PARTITIONS";
  }
}
