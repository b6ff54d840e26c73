package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;

import java.util.List;
import java.util.Map;

/** The write guard's checks of requests that delete the old data before Spark makes any plan. */
final class RequestGuard {
  private RequestGuard() {}

  static void check(Object request) {
    if (Destinations.LOCAL_WRITES_ALLOWED
        || !request.getClass().getSimpleName().equals("ExecutePlanRequest")) {
      return;
    }
    WriteGuard.failClosed(() -> {
      Object command = get(request, "getPlan", "getCommand");
      if ((boolean) get(command, "hasMlCommand")) {
        checkModel(request, get(command, "getMlCommand"));
      } else if ((boolean) get(command, "hasWriteOperation")) {
        checkSaveAsTable(request, get(command, "getWriteOperation"));
      }
    });
  }

  /** A pipeline is saved stage by stage, after a call of its own that clears the folder. */
  private static void checkModel(Object request, Object command) {
    if ((boolean) get(command, "hasWrite")) {
      locations(request).requireShared(get(command, "getWrite", "getPath"));
    }
    for (Object method : (List<?>) get(command, "getFetch", "getMethodsList")) {
      if (get(method, "getMethod").equals("handleOverwrite")) {
        locations(request).requireShared(get(call(method, "getArgs", 0), "getParam", "getString"));
      }
    }
  }

  static boolean replacesTable(Object write) {
    return get(write, "getMode").toString().equals("SAVE_MODE_OVERWRITE")
        && get(write, "getTable", "getSaveMethod").toString().equals("TABLE_SAVE_METHOD_SAVE_AS_TABLE");
  }

  /** Spark 4.0 has no command for this, and drops the old table itself. */
  private static void checkSaveAsTable(Object request, Object write) {
    if (!replacesTable(write) || !((String) get(Spark.context(), "version")).startsWith("4.0.")) {
      return;
    }
    Locations locations = locations(request);
    Object table = locations.existingTable((String) get(write, "getTable", "getTableName"));
    if (table != null) {
      Object path = null;
      for (var option : ((Map<?, ?>) get(write, "getOptionsMap")).entrySet()) {
        path = option.getKey().toString().equalsIgnoreCase("path") ? option.getValue() : path;
      }
      locations.requireShared(locations.ofNewTable(table, path));
    }
  }

  private static Locations locations(Object request) {
    return new Locations(Spark.openSession(request));
  }
}
