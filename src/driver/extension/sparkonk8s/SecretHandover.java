package sparkonk8s;

import static sparkonk8s.Reflect.get;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives each executor this jar and Spark's RPC secret, which Spark would otherwise write into the executor's
 * pod spec. It goes once to each pod, and only to an address that the API server shows to be a live executor
 * of this driver.
 */
final class SecretHandover {
  private static final Set<String> LIVE_STATES = Set.of("PodPending", "PodRunning");

  private final Set<Object> servedPods = ConcurrentHashMap.newKeySet();

  /** Anyone else gets nothing. So does an executor whose address is not reported yet, and it asks again. */
  void serve(Wire caller, String secret, String machine) throws IOException {
    Object uid = executorAt(caller.socket.getInetAddress());
    if (uid != null && servedPods.add(uid)) {
      ImagePython.MACHINES.add(machine);
      caller.writeLine(secret);
      Files.copy(Extension.FOLDER.resolve("extension.jar"), caller.out);
      caller.out.flush();
    }
  }

  private static Object executorAt(InetAddress address) throws IOException {
    for (Object state : Reflect.elements(get(Spark.executorPods(), "values"))) {
      if (!LIVE_STATES.contains(state.getClass().getSimpleName())) {
        continue;
      }
      for (Object each : (List<?>) get(state, "pod", "getStatus", "getPodIPs")) {
        if (InetAddress.getByName((String) get(each, "getIp")).equals(address)) {
          return get(state, "pod", "getMetadata", "getUid");
        }
      }
    }
    return null;
  }
}
