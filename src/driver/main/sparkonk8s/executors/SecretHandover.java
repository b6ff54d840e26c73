package sparkonk8s.executors;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodIP;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import sparkonk8s.port.Wire;

/**
 * Gives each executor this jar and Spark's RPC secret, which Spark would otherwise write into the
 * executor's pod spec. They go only to an address that the API server shows to be a live executor
 * of this driver, and only until that pod has confirmed them.
 */
public final class SecretHandover {
  private final String secret;
  private final Path jar;
  private final Supplier<List<Pod>> liveExecutors;
  private final Set<String> servedPods = ConcurrentHashMap.newKeySet();

  public SecretHandover(String secret, Path jar, Supplier<List<Pod>> liveExecutors) {
    this.secret = secret;
    this.jar = jar;
    this.liveExecutors = liveExecutors;
  }

  /**
   * Anyone else gets nothing. So does an executor whose address is not reported yet, and it asks
   * again.
   */
  public void serve(Wire caller, Runnable onExecutor) throws IOException {
    String uid = executorAt(caller.socket.getInetAddress());
    if (uid == null || servedPods.contains(uid)) {
      return;
    }
    onExecutor.run();
    caller.writeLine(secret);
    Files.copy(jar, caller.out);
    caller.out.flush();
    caller.socket.shutdownOutput();
    // Sending shows only that the bytes have reached this pod's own buffers.
    caller.socket.setSoTimeout(60_000);
    caller.readLine();
    servedPods.add(uid);
  }

  private String executorAt(InetAddress address) throws IOException {
    for (Pod pod : liveExecutors.get()) {
      for (PodIP each : pod.getStatus().getPodIPs()) {
        if (InetAddress.getByName(each.getIp()).equals(address)) {
          return pod.getMetadata().getUid();
        }
      }
    }
    return null;
  }
}
