package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;
import static sparkonk8s.Reflect.orNull;

import java.net.URI;

/** The write guard's checks of files, and of tables in Spark's own catalog. */
final class CatalogWrites {
  private CatalogWrites() {}

  static void insertIntoFiles(Locations locations, Object command) {
    locations.requireShared(get(command, "outputPath", "toUri"));
    Object table = orNull(get(command, "catalogTable"));
    if (table != null && (boolean) get(table, "tracksPartitionsInCatalog")) {
      checkPartitions(locations, table, get(command, "staticPartitions"));
    }
  }

  static void insertIntoHive(Locations locations, Object command) {
    Object given = get(Reflect.singleton("scala.collection.immutable.Map"), "empty");
    for (Object pair : Reflect.elements(get(command, "partition"))) {
      Object value = orNull(get(pair, "_2"));
      given = value == null ? given : call(given, "updated", get(pair, "_1"), value);
    }
    Object table = get(command, "table");
    locations.requireShared(Locations.stored(table));
    checkPartitions(locations, table, given);
  }

  static void insertIntoHiveDirectory(Locations locations, Object command) {
    URI directory = (URI) Locations.stored(command);
    if ((boolean) get(command, "isLocal") && directory.getScheme() == null) {
      locations.destinations.requireShared("file", Locations.absolute(directory.getPath()));
    } else {
      locations.requireShared(directory);
    }
  }

  /** Without LOCAL it moves the files, so a wrong destination would take the only copy. */
  static void loadData(Locations locations, Object command) {
    Object table = locations.metadata(get(command, "table"));
    locations.requireShared(Locations.stored(table));
    Object partition = orNull(get(command, "partition"));
    if (partition != null) {
      checkPartitions(locations, table, partition);
    }
  }

  /** Overwriting drops the old table before it issues the write. */
  static void saveAsTable(Locations locations, Object command) {
    if (get(command, "mode").toString().equals("Overwrite")) {
      Object table = get(command, "tableDesc");
      locations.requireShared(locations.ofNewTable(get(table, "identifier"), Locations.stored(table)));
    }
  }

  static void createTable(Locations locations, Object command) {
    Object table = get(command, "table");
    checkEmptyTable(locations, get(table, "identifier"), Locations.stored(table));
  }

  static void createTableLike(Locations locations, Object command) {
    checkEmptyTable(
        locations, get(command, "targetTable"), orNull(get(command, "fileFormat", "locationUri")));
  }

  /** A source such as JDBC ignores the location, so only one that was given is checked this early. */
  static void createAsSelect(Locations locations, Object command) {
    Object table = get(command, "table");
    if (!locations.exists(get(table, "identifier"))) {
      ConnectorWrites.checkPathOption(locations, Locations.stored(table));
      checkForLeftovers(locations, get(table, "identifier"), Locations.stored(table));
    }
  }

  /** Hive creates the table before it issues the write. An existing table is checked at its insert. */
  static void createHiveAsSelect(Locations locations, Object command) {
    Object table = get(command, "tableDesc");
    if (!locations.exists(get(table, "identifier"))) {
      locations.requireShared(locations.ofNewTable(get(table, "identifier"), Locations.stored(table)));
      checkForLeftovers(locations, get(table, "identifier"), Locations.stored(table));
    }
  }

  /** A managed table's files move to its database's location, which may have changed since. */
  static void renameTable(Locations locations, Object command) {
    Object identifier = get(command, "oldName");
    if (isManaged(locations, identifier)) {
      locations.requireShared(locations.ofNewTable(identifier, null));
    }
  }

  /** The files of a managed table's partition move under the table's location. */
  static void renamePartition(Locations locations, Object command) {
    Object identifier = get(command, "tableName");
    if (isManaged(locations, identifier)) {
      locations.requireShared(Locations.stored(locations.metadata(identifier)));
    }
  }

  private static boolean isManaged(Locations locations, Object identifier) {
    return !(boolean) call(locations.catalog(), "isTempView", identifier) && locations.exists(identifier)
        && get(locations.metadata(identifier), "tableType", "name").equals("MANAGED");
  }

  /** Creating a table writes no data, and one over local files may be meant for reading. */
  private static void checkEmptyTable(Locations locations, Object identifier, Object location) {
    if (!locations.exists(identifier)) {
      locations.check(locations.ofNewTable(identifier, location), locations.destinations::requireWarehouse);
      checkForLeftovers(locations, identifier, location);
    }
  }

  private static void checkForLeftovers(Locations locations, Object identifier, Object givenLocation) {
    if (givenLocation == null) {
      Leftovers.checkNewManagedTable(locations, identifier);
    }
  }

  /** Each partition that the write can reach may have a location of its own. */
  private static void checkPartitions(Locations locations, Object table, Object given) {
    Object identifier = get(table, "identifier");
    if (Destinations.LOCAL_WRITES_ALLOWED || (boolean) get(table, "partitionColumnNames", "isEmpty")
        || !locations.exists(identifier)) {
      return;
    }
    Object spec =
        call(Reflect.singleton("org.apache.spark.sql.util.PartitioningUtils"), "normalizePartitionSpec",
            given, get(table, "partitionSchema"), identifier.toString(), locations.resolver());
    for (Object partition :
        Reflect.elements(call(locations.catalog(), "listPartitions", identifier, Reflect.option(spec)))) {
      locations.requireShared(Locations.stored(partition));
    }
  }
}
