package sparkonk8s;

import static sparkonk8s.Reflect.get;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What is known of each session's client. Spark cannot tell one that died from one that sleeps. */
final class Clients {
  /** `holder` is the SDK's process, and null for any other client. `agent` is what it says of itself. */
  record Client(
      String holder, String agent, InetSocketAddress address, long bytesSent, long lastNanos, boolean dead) {}

  private static final Pattern PYTHON = Pattern.compile("python/(\\d+\\.\\d+)");
  private static final Map<Object, Client> BY_SESSION_KEY = new ConcurrentHashMap<>();
  private static final String ESTABLISHED = "01";

  private Clients() {}

  static void noteRequest(Object key, String holder, String agent, InetSocketAddress address, int bytes) {
    BY_SESSION_KEY.compute(key,
        (unused, old)
            -> new Client(
                holder, agent, address, bytes + (old == null ? 0 : old.bytesSent), System.nanoTime(), false));
  }

  static void noteDeath(String holder) {
    BY_SESSION_KEY.replaceAll((key, old)
                                  -> holder.equals(old.holder)
            ? new Client(holder, old.agent, old.address, old.bytesSent, old.lastNanos, true)
            : old);
  }

  /** Null for a session that has made no call of its own yet, such as a new clone. */
  static Client of(Object sessionHolder) {
    return BY_SESSION_KEY.get(get(sessionHolder, "key"));
  }

  private static Client ofSession(Object session) {
    return Spark.sessions()
        .stream()
        .filter(each -> get(each, "session") == session)
        .findAny()
        .map(Clients::of)
        .orElse(null);
  }

  static boolean usesTheSdk(Object session) {
    Client client = ofSession(session);
    return client != null && client.holder != null;
  }

  /** Such as 3.12; null unless the client is PySpark. */
  static String pythonOf(Object session) {
    Client client = ofSession(session);
    Matcher python = PYTHON.matcher(client == null ? "" : client.agent);
    return python.find() ? python.group(1) : null;
  }

  /** A request is noted a moment before its session exists. */
  static void forgetAllBut(List<Object> sessionHolders) {
    Set<Object> keys = new HashSet<>();
    sessionHolders.forEach(each -> keys.add(get(each, "key")));
    long longAgo = System.nanoTime() - TimeUnit.MINUTES.toNanos(1);
    BY_SESSION_KEY.entrySet().removeIf(
        entry -> !keys.contains(entry.getKey()) && entry.getValue().lastNanos - longAgo < 0);
  }

  /** The ports from which clients are connected to `port` now. */
  static Set<Integer> connectedPorts(int port) throws IOException {
    Set<Integer> ports = new HashSet<>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] fields = line.trim().split("[ :]+"); // number, address, port, address, port, state
        if (fields[5].equals(ESTABLISHED) && Integer.parseInt(fields[2], 16) == port) {
          ports.add(Integer.parseInt(fields[4], 16));
        }
      }
    }
    return ports;
  }
}
