package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;
import static sparkonk8s.Reflect.orNull;

import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;

/** Finds where a session's paths and tables lie. */
final class Locations {
  final Destinations destinations;
  private final Object session;

  Locations(Object session) {
    this.session = session;
    destinations = new Destinations(session);
  }

  /** A location is a URI, a Hadoop path, text, or null for none. */
  void requireShared(Object location) {
    check(location, destinations::requireShared);
  }

  /**
   * Passes on a location in the pod's own file system or the server's storage, with its scheme and absolute
   * path.
   */
  void check(Object location, BiConsumer<String, String> requirement) {
    if (location == null) {
      return;
    }
    URI uri = location instanceof URI given ? given : parse(location.toString());
    String scheme = (uri.getScheme() != null ? uri.getScheme() : defaultScheme()).toLowerCase(Locale.ROOT);
    if (List.of("file", "scratch", "disk").contains(scheme) && uri.getPath() != null) {
      requirement.accept(scheme, absolute(uri.getPath()));
    }
  }

  /** What a folder holds; nothing if there is none. */
  List<String> namesIn(Object location) {
    Object path = Reflect.make("org.apache.hadoop.fs.Path", location);
    Object fileSystem = call(path, "getFileSystem", get(session, "sessionState", "newHadoopConf"));
    if (!(boolean) call(fileSystem, "exists", path)) {
      return List.of();
    }
    return Arrays.stream((Object[]) call(fileSystem, "listStatus", path))
        .map(each -> (String) get(each, "getPath", "getName"))
        .toList();
  }

  Object catalog() {
    return get(session, "sessionState", "catalog");
  }

  boolean exists(Object identifier) {
    return (boolean) call(catalog(), "tableExists", identifier);
  }

  Object metadata(Object identifier) {
    return call(catalog(), "getTableMetadata", identifier);
  }

  /** Where a new table would go. */
  Object ofNewTable(Object identifier, Object given) {
    return given != null ? given : call(catalog(), "defaultTablePath", identifier);
  }

  Object resolver() {
    return get(session, "sessionState", "conf", "resolver");
  }

  /** The identifier of the table that a name means in the session's own catalog; null if there is none. */
  Object existingTable(String name) {
    List<Object> parts =
        Reflect.elements(call(get(session, "sessionState", "sqlParser"), "parseMultipartIdentifier", name));
    Object catalogName = parts.size() == 3
        ? parts.remove(0)
        : get(session, "sessionState", "catalogManager", "currentCatalog", "name");
    if (parts.size() > 2 || !catalogName.toString().equalsIgnoreCase("spark_catalog")) {
      return null;
    }
    Object identifier = identifier(parts);
    return exists(identifier) ? identifier : null;
  }

  /** From a table's name, perhaps after its database's. */
  static Object identifier(List<?> parts) {
    Object database = parts.size() == 2 ? Reflect.option(parts.get(0)) : Reflect.singleton("scala.None");
    return call(Reflect.singleton("org.apache.spark.sql.catalyst.TableIdentifier"), "apply",
        parts.get(parts.size() - 1), database);
  }

  /** Of a table or a partition in the session's catalog. */
  static Object stored(Object entry) {
    return orNull(get(entry, "storage", "locationUri"));
  }

  static String absolute(String path) {
    return path.startsWith("/") ? path : System.getProperty("user.dir") + "/" + path;
  }

  private String defaultScheme() {
    Object fileSystem = call(get(session, "sessionState", "newHadoopConf"), "getTrimmed", "fs.defaultFS");
    return fileSystem.toString().split(":")[0];
  }

  private static URI parse(String path) {
    return (URI) call(
        Reflect.singleton("org.apache.spark.sql.catalyst.catalog.CatalogUtils"), "stringToURI", path);
  }
}
