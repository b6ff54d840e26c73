package sparkonk8s;

import static sparkonk8s.Reflect.get;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Gives each executor Spark's RPC secret, which Spark would otherwise write into the executor's pod spec. It
 * goes once to each pod, and only to an address that the API server shows to be a live executor of this driver.
 */
final class SecretHandover {
  private static final Set<String> LIVE_STATES = Set.of("PodPending", "PodRunning");

  private final ServerSocket listener;
  /** As Spark derives it from the file. */
  private final String secret;
  private final Set<Object> servedPods = new HashSet<>();

  SecretHandover(int port) throws IOException {
    Path file = Path.of(Spark.setting("spark.authenticate.secret.file"));
    secret = Base64.getEncoder().encodeToString(Files.readAllBytes(file));
    listener = new ServerSocket(port, 1024, InetAddress.getByName(System.getenv("SPARK_DRIVER_BIND_ADDRESS")));
  }

  /** Anyone else gets nothing. So does an executor whose address is not reported yet, and it asks again. */
  void serveOne() throws IOException {
    try (Socket caller = listener.accept()) {
      Object uid = executorAt(caller.getInetAddress());
      if (uid != null && servedPods.add(uid)) {
        caller.getOutputStream().write((secret + "\n").getBytes(StandardCharsets.UTF_8));
      }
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
