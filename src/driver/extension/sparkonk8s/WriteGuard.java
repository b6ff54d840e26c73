package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;
import static sparkonk8s.Reflect.orNull;

import java.net.URI;
import java.util.function.Consumer;
import scala.Function1;

/**
 * An analyzer check that finds where a plan would write. Spark runs it before the plan, and again for each
 * command that another command issues, so a refusal comes before any data is written.
 */
final class WriteGuard implements Function1<Object, Object> {
  private final Object session;

  WriteGuard(Object session) {
    this.session = session;
  }

  @Override
  public Object apply(Object plan) {
    Function1<Object, Object> visitor = node -> {
      try {
        check(node);
      } catch (Reflect.Mismatch e) {
        if (!Destinations.LOCAL_WRITES_ALLOWED) {
          throw new IllegalStateException(
              "Cannot tell whether this write goes to a path that is local to each pod: spark-on-k8s does not "
              + "know this Spark version (" + e.getMessage() + "). To write unchecked, create the server "
              + "with --allow-local-writes.");
        }
      }
      return null;
    };
    return call(plan, "foreach", visitor);
  }

  // By simple name, because Spark moves classes between packages from one release to the next.
  private void check(Object node) {
    switch (node.getClass().getSimpleName()) {
      case "InsertIntoHadoopFsRelationCommand":
        checkWrite(get(node, "outputPath", "toUri"));
        break;
      case "InsertIntoHiveTable":
        checkWrite(location(get(node, "table", "storage")));
        break;
      case "InsertIntoHiveDirCommand":
        checkHiveDirectory(node);
        break;
      case "WriteToStream":
        checkStreamSink(get(node, "sink"));
        break;
      case "SaveIntoDataSourceCommand":
        checkPathOption(orNull(call(get(node, "options"), "get", "path")));
        break;
      case "AppendData", "OverwriteByExpression":
        checkConnectorWrite(get(node, "table"));
        break;
      case "SaveAsV1TableCommand":
        // Overwriting drops the old table before it issues the write.
        if (get(node, "mode").toString().equals("Overwrite")) {
          Object table = get(node, "tableDesc");
          checkWrite(tableLocation(get(table, "identifier"), get(table, "storage")));
        }
        break;
      case "CreateDataSourceTableCommand", "CreateTableCommand":
        checkNewTable(get(node, "table", "identifier"), get(node, "table", "storage"));
        break;
      case "CreateHiveTableAsSelectCommand":
        checkHiveTableAsSelect(get(node, "tableDesc"));
        break;
      case "CreateTableLikeCommand":
        checkNewTable(get(node, "targetTable"), get(node, "fileFormat"));
        break;
      default:
        break;
    }
  }

  private void checkHiveDirectory(Object command) {
    URI directory = (URI) location(get(command, "storage"));
    if ((boolean) get(command, "isLocal") && directory.getScheme() == null) {
      Destinations.requireShared(absolute(directory.getPath()));
    } else {
      checkWrite(directory);
    }
  }

  /** Hive creates the table before it issues the write. An existing table is checked at its insert. */
  private void checkHiveTableAsSelect(Object table) {
    Object identifier = get(table, "identifier");
    if (!exists(identifier)) {
      checkWrite(tableLocation(identifier, get(table, "storage")));
    }
  }

  private void checkStreamSink(Object sink) {
    if (sink.getClass().getSimpleName().equals("FileStreamSink")) {
      checkWrite(toUri(Reflect.privateField(sink, "path")));
    }
  }

  private void checkConnectorWrite(Object relation) {
    if (relation.getClass().getSimpleName().equals("DataSourceV2Relation")
        && !get(relation, "table").getClass().getSimpleName().equals("NoopTable$")) {
      checkPathOption(call(get(relation, "options"), "get", "path"));
    }
  }

  /** Connectors also use `path` for the names of tables and indexes, so only an absolute path counts. */
  private void checkPathOption(Object option) {
    if (option instanceof String path && (path.startsWith("/") || path.startsWith("file:"))) {
      checkWrite(toUri(path));
    }
  }

  /** Creating a table writes no data, and one over local files may be meant for reading. */
  private void checkNewTable(Object identifier, Object storage) {
    if (!exists(identifier)) {
      ifLocal(tableLocation(identifier, storage), Destinations::requireWarehouse);
    }
  }

  private void checkWrite(Object uri) {
    ifLocal(uri, Destinations::requireShared);
  }

  private void ifLocal(Object location, Consumer<String> requirement) {
    if (location instanceof URI uri) {
      String scheme = uri.getScheme() != null ? uri.getScheme() : defaultScheme();
      if (scheme.equalsIgnoreCase("file")) {
        requirement.accept(absolute(uri.getPath()));
      }
    }
  }

  private String defaultScheme() {
    Object fileSystem = call(get(session, "sessionState", "newHadoopConf"), "getTrimmed", "fs.defaultFS");
    return fileSystem.toString().split(":")[0];
  }

  private Object tableLocation(Object identifier, Object storage) {
    Object given = location(storage);
    return given != null ? given : call(catalog(), "defaultTablePath", identifier);
  }

  private boolean exists(Object identifier) {
    return (boolean) call(catalog(), "tableExists", identifier);
  }

  private Object catalog() {
    return get(session, "sessionState", "catalog");
  }

  private static Object location(Object storage) {
    return orNull(get(storage, "locationUri"));
  }

  private static Object toUri(Object path) {
    return call(Reflect.singleton("org.apache.spark.sql.catalyst.catalog.CatalogUtils"), "stringToURI", path);
  }

  private static String absolute(String path) {
    return path.startsWith("/") ? path : System.getProperty("user.dir") + "/" + path;
  }
}
