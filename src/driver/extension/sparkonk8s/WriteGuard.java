package sparkonk8s;

import static java.util.Map.entry;

import java.util.Map;
import java.util.function.BiConsumer;
import scala.Function1;

/**
 * An analyzer check that finds where a plan would write. Spark runs it before the plan, and again for each
 * command that another command issues, so a refusal comes before any data is written.
 */
final class WriteGuard implements Function1<Object, Object> {
  /** By simple name, because Spark moves classes between packages from one release to the next. */
  private static final Map<String, BiConsumer<Locations, Object>> CHECKS = Map.ofEntries(
      entry("InsertIntoHadoopFsRelationCommand", CatalogWrites::insertIntoFiles),
      entry("InsertIntoHiveTable", CatalogWrites::insertIntoHive),
      entry("InsertIntoHiveDirCommand", CatalogWrites::insertIntoHiveDirectory),
      entry("LoadDataCommand", CatalogWrites::loadData),
      entry("SaveAsV1TableCommand", CatalogWrites::saveAsTable),
      entry("CreateTableCommand", CatalogWrites::createTable),
      entry("CreateDataSourceTableCommand", CatalogWrites::createTable),
      entry("CreateTableLikeCommand", CatalogWrites::createTableLike),
      entry("CreateDataSourceTableAsSelectCommand", CatalogWrites::createAsSelect),
      entry("CreateHiveTableAsSelectCommand", CatalogWrites::createHiveAsSelect),
      entry("AlterTableRenameCommand", CatalogWrites::renameTable),
      entry("AlterTableRenamePartitionCommand", CatalogWrites::renamePartition),
      entry("SaveIntoDataSourceCommand", ConnectorWrites::save),
      entry("InsertIntoDataSourceCommand", ConnectorWrites::insert),
      entry("AppendData", ConnectorWrites::write), entry("OverwriteByExpression", ConnectorWrites::write),
      entry("OverwritePartitionsDynamic", ConnectorWrites::write),
      entry("InsertOnlyMerge", ConnectorWrites::write), entry("DeleteFromTable", ConnectorWrites::write),
      entry("DeleteFromTableWithFilters", ConnectorWrites::write),
      entry("UpdateTable", ConnectorWrites::write), entry("MergeIntoTable", ConnectorWrites::merge),
      entry("ReplaceData", ConnectorWrites::rewriteRows), entry("WriteDelta", ConnectorWrites::rewriteRows),
      entry("CreateTableAsSelect", ConnectorWrites::createAsSelect),
      entry("ReplaceTableAsSelect", ConnectorWrites::createAsSelect),
      entry("LogicalRelation", Leftovers::checkRead), entry("WriteToStream", ConnectorWrites::stream));

  private final Locations locations;

  WriteGuard(Object session) {
    locations = new Locations(session);
  }

  @Override
  public Object apply(Object plan) {
    Function1<Object, Object> visitor = node -> {
      BiConsumer<Locations, Object> check = CHECKS.get(node.getClass().getSimpleName());
      if (check != null) {
        failClosed(() -> check.accept(locations, node));
      } else if (ConnectorWrites.isDeltaCommand(node)) {
        failClosed(() -> ConnectorWrites.deltaCommand(locations, node));
      }
      return null;
    };
    return Reflect.call(plan, "foreach", visitor);
  }

  static void failClosed(Runnable check) {
    try {
      check.run();
    } catch (Reflect.Mismatch e) {
      if (!Destinations.LOCAL_WRITES_ALLOWED) {
        throw new Destinations.Refusal(
            "Cannot tell whether this write goes to a path that is local to each pod: spark-on-k8s does not "
            + "know this Spark version (" + e.getMessage() + "). To write unchecked, create a server "
            + "that allows local writes.");
      }
    }
  }
}
