package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.callStatic;
import static sparkonk8s.Reflect.get;

import java.util.List;

/**
 * Gives the storage's secret to a Connect client that asks for it as a setting. It is no real one, so it is
 * in neither the Spark UI nor an event log.
 */
final class StorageKey {
  private static final String KEY = "spark.sparkOnK8s.storageSecret";
  private static final String PROTO = "org.apache.spark.connect.proto.";

  private StorageKey() {}

  /** Null for any other request. */
  static Object answer(Object request) {
    if (!request.getClass().getName().equals(PROTO + "ConfigRequest")
        || !List.of(KEY).equals(get(request, "getOperation", "getGetOption", "getKeysList"))) {
      return null;
    }
    Object pair = call(callStatic(PROTO + "KeyValue", "newBuilder"), "setKey", KEY);
    call(pair, "setValue", Wire.storageSecret(DriverPort.rpcSecret));
    Object response = call(
        callStatic(PROTO + "ConfigResponse", "newBuilder"), "setSessionId", get(request, "getSessionId"));
    return get(call(response, "addPairs", get(pair, "build")), "build");
  }
}
