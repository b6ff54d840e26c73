package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;
import static sparkonk8s.Reflect.orNull;

import java.util.List;
import java.util.Map;
import java.util.Set;

/** The write guard's checks of connectors, such as Delta and Iceberg, and of streams. */
final class ConnectorWrites {
  /** Spark's own property, then those with which an Iceberg table keeps its files elsewhere. */
  private static final List<String> LOCATION_PROPERTIES = List.of("location", "write.data.path",
      "write.metadata.path", "write.folder-storage.path", "write.object-storage.path");
  private static final Set<String> SINKS_THAT_END_WITH_THE_SERVER =
      Set.of("MemorySink", "ConsoleTable$", "NoopTable$");

  private ConnectorWrites() {}

  static void save(Locations locations, Object command) {
    Object path = orNull(call(get(command, "options"), "get", "path"));
    if (isDelta(get(command, "dataSource"))) {
      locations.requireShared(path);
    } else {
      checkPathOption(locations, path);
    }
  }

  static void insert(Locations locations, Object command) {
    Object table = orNull(get(command, "logicalRelation", "catalogTable"));
    if (table != null) {
      checkPathOption(locations, Locations.stored(table));
    }
  }

  static void write(Locations locations, Object command) {
    checkRelation(locations, get(command, "table"));
  }

  static void merge(Locations locations, Object command) {
    checkRelation(locations, get(command, "targetTable"));
  }

  static void rewriteRows(Locations locations, Object command) {
    checkRelation(locations, get(command, "originalTable"));
  }

  /**
   * Most catalogs then issue an append, which is checked with the location that they chose. Delta does not.
   */
  static void createAsSelect(Locations locations, Object command) {
    Object location = orNull(get(command, "tableSpec", "location"));
    Object name = get(command, "tableName");
    if (location == null && isDelta(get(command, "name", "catalog"))
        && "delta".equalsIgnoreCase((String) orNull(get(command, "tableSpec", "provider")))) {
      String database = String.join(".", (String[]) get(name, "namespace"));
      if (database.equals("delta") && get(name, "name").toString().contains("/")) {
        location = get(name, "name");
      } else {
        Object identifier = Locations.identifier(List.of(database, get(name, "name")));
        location = locations.exists(identifier) ? Locations.stored(locations.metadata(identifier))
                                                : locations.ofNewTable(identifier, null);
      }
    }
    locations.requireShared(location);
  }

  static void stream(Locations locations, Object command) {
    Object sink = get(command, "sink");
    String kind = sink.getClass().getSimpleName();
    if (SINKS_THAT_END_WITH_THE_SERVER.contains(kind)) {
      return;
    }
    if (kind.equals("FileStreamSink") || kind.equals("DeltaSink")) {
      locations.requireShared(Reflect.field(sink, "path"));
    } else {
      checkTable(locations, sink);
    }
    // Spark makes a temporary checkpoint only for a stream that asked for none, and so starts afresh anyway.
    if (!(boolean) get(command, "deleteCheckpointOnStop")) {
      locations.check(
          get(command, "resolvedCheckpointLocation"), locations.destinations::requireLastingCheckpoint);
    }
  }

  static boolean isDeltaCommand(Object node) {
    String name = node.getClass().getSimpleName();
    return isDelta(node) && name.endsWith("Command") && !name.startsWith("Describe")
        && !name.startsWith("Show");
  }

  /** Delta's commands differ from release to release, but each holds its target in one of these types. */
  static void deltaCommand(Locations locations, Object command) {
    for (Object field : Reflect.elements(get(command, "productIterator"))) {
      switch (field == null ? "" : field.getClass().getSimpleName()) {
        case "DeltaLog" -> locations.requireShared(get(field, "dataPath"));
        case "TahoeLogFileIndex", "DeltaTableV2" -> locations.requireShared(get(field, "path"));
        case "ResolvedTable" -> checkTable(locations, get(field, "table"));
        case "CatalogTable" -> locations.requireShared(Locations.stored(field));
        default -> { }
      }
    }
  }

  /** Connectors also use `path` for the names of tables and indexes, so only an absolute path counts. */
  static void checkPathOption(Locations locations, Object path) {
    if (path != null && path.toString().matches("(?is)(/|file:|scratch:|disk:).*")) {
      locations.requireShared(path);
    }
  }

  private static void checkRelation(Locations locations, Object plan) {
    for (Object leaf : Reflect.elements(get(plan, "collectLeaves"))) {
            if (leaf.getClass().getSimpleName().equals("DataSourceV2Relation")
                && !get(leaf, "table").getClass().getSimpleName().equals("NoopTable$")) {
              checkPathOption(locations, call(get(leaf, "options"), "get", "path"));
              checkTable(locations, get(leaf, "table"));
            }
          }
      }

      private static void checkTable(Locations locations, Object table) {
        if (get(table, "properties") instanceof Map<?, ?> properties) {
          LOCATION_PROPERTIES.forEach(key -> locations.requireShared(properties.get(key)));
        }
      }

      private static boolean isDelta(Object object) {
        String name = object.getClass().getName();
        return name.startsWith("org.apache.spark.sql.delta.") || name.startsWith("io.delta.");
      }
    }
