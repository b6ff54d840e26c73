package sparkonk8s.guard;

import static sparkonk8s.spark.Scala.orNull;

import java.net.URI;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTableWithFilters;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.TableSpecBase;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.streaming.WriteToStream;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.InsertIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import sparkonk8s.guard.WriteGuard.Check;
import sparkonk8s.spark.Commands;
import sparkonk8s.spark.Delta;
import sparkonk8s.spark.Scala;
import sparkonk8s.spark.Tables;

/** The write guard's checks of connectors, such as Delta and Iceberg, and of streams. */
final class ConnectorWrites {
  /** The first that fits counts. */
  static final List<Check<?>> CHECKS =
      List.of(
          new Check<>(SaveIntoDataSourceCommand.class, ConnectorWrites::save),
          new Check<>(InsertIntoDataSourceCommand.class, ConnectorWrites::insert),
          new Check<>(
              RowLevelWrite.class,
              (locations, write) -> checkTarget(locations, (LogicalPlan) write.originalTable())),
          new Check<>(
              V2WriteCommand.class,
              (locations, write) -> checkTarget(locations, (LogicalPlan) write.table())),
          new Check<>(
              DeleteFromTable.class, (locations, write) -> checkTarget(locations, write.table())),
          new Check<>(
              DeleteFromTableWithFilters.class,
              (locations, write) -> checkTarget(locations, write.table())),
          new Check<>(
              UpdateTable.class, (locations, write) -> checkTarget(locations, write.table())),
          new Check<>(
              MergeIntoTable.class,
              (locations, write) -> checkTarget(locations, write.targetTable())),
          new Check<>(
              CreateTableAsSelect.class,
              (locations, write) -> createAsSelect(locations, write.name(), write.tableSpec())),
          new Check<>(
              ReplaceTableAsSelect.class,
              (locations, write) -> createAsSelect(locations, write.name(), write.tableSpec())),
          new Check<>(WriteToStream.class, ConnectorWrites::stream));

  /** Spark's own property, then those with which an Iceberg table keeps its files elsewhere. */
  private static final List<String> LOCATION_PROPERTIES =
      List.of(
          "location",
          "write.data.path",
          "write.metadata.path",
          "write.folder-storage.path",
          "write.object-storage.path");

  private ConnectorWrites() {}

  private static void save(Locations locations, SaveIntoDataSourceCommand command) {
    String path = orNull(command.options().get("path"));
    if (Delta.owns(command.dataSource()) || isPath(path)) {
      locations.requireShared(path);
    }
  }

  private static void insert(Locations locations, InsertIntoDataSourceCommand command) {
    CatalogTable table = orNull(command.logicalRelation().catalogTable());
    if (table != null) {
      checkPathOption(locations, Tables.location(table));
    }
  }

  /**
   * Most catalogs then issue an append, which is checked with the location that they chose. Delta
   * does not.
   */
  private static void createAsSelect(Locations locations, LogicalPlan name, TableSpecBase spec) {
    if (spec.location().isDefined()) {
      locations.requireShared(spec.location().get());
    } else if (name instanceof ResolvedIdentifier resolved
        && Delta.owns(resolved.catalog())
        && "delta".equalsIgnoreCase(orNull(spec.provider()))) {
      locations.requireShared(ofDeltaTable(locations, resolved.identifier()));
    }
  }

  private static URI ofDeltaTable(Locations locations, Identifier given) {
    String database = String.join(".", given.namespace());
    if (database.equals("delta") && given.name().contains("/")) {
      return Locations.parse(given.name());
    }
    TableIdentifier name = Tables.identifier(List.of(database, given.name()));
    return locations.tables.exists(name)
        ? Tables.location(locations.tables.metadata(name))
        : locations.ofNewTable(name, null);
  }

  private static void stream(Locations locations, WriteToStream command) {
    Table sink = command.sink();
    if (Commands.keepsNothing(sink)) {
      return;
    }
    if (Commands.pathOfFileSink(sink) != null) {
      locations.requireShared(Commands.pathOfFileSink(sink));
    } else if (!checkDeltaFolder(locations, sink)) {
      checkTable(locations, sink);
    }
    // Spark makes a temporary checkpoint only for a stream that asked for none, and so starts
    // afresh anyway.
    if (!command.deleteCheckpointOnStop()) {
      locations.check(
          Locations.parse(command.resolvedCheckpointLocation()),
          locations.destinations::requireLastingCheckpoint);
    }
  }

  /**
   * Delta's commands differ from release to release, but each holds its target in one of these
   * types.
   */
  static void deltaCommand(Locations locations, LogicalPlan command) {
    for (Object field : Scala.list(command.productIterator())) {
      if (field instanceof ResolvedTable resolved) {
        checkTable(locations, resolved.table());
      } else if (field instanceof CatalogTable table) {
        locations.requireShared(Tables.location(table));
      } else if (field != null) {
        checkDeltaFolder(locations, field);
      }
    }
  }

  /** False if it has none. */
  private static boolean checkDeltaFolder(Locations locations, Object part) {
    Path folder = Delta.folderOf(part);
    if (folder != null) {
      locations.requireShared(folder.toUri());
    }
    return folder != null;
  }

  static void checkPathOption(Locations locations, URI path) {
    if (path != null && isPath(path.toString())) {
      locations.requireShared(path);
    }
  }

  /**
   * Connectors also use `path` for the names of tables and indexes, so only an absolute path
   * counts.
   */
  private static boolean isPath(String option) {
    return option != null && option.matches("(?is)(/|file:|scratch:|disk:).*");
  }

  private static void checkTarget(Locations locations, LogicalPlan target) {
    for (LogicalPlan leaf : Scala.list(target.collectLeaves())) {
      if (leaf instanceof DataSourceV2Relation relation
          && !Commands.keepsNothing(relation.table())) {
        if (isPath(relation.options().get("path"))) {
          locations.requireShared(relation.options().get("path"));
        }
        checkTable(locations, relation.table());
      }
    }
  }

  private static void checkTable(Locations locations, Table table) {
    Map<String, String> properties = table.properties();
    for (String key : properties == null ? List.<String>of() : LOCATION_PROPERTIES) {
      locations.requireShared(properties.get(key));
    }
  }
}
