package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.get;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * Releases sessions that nobody holds, once their work has ended. The SDK's deaths are reported. Any other
 * client that is away may only be asleep, so it loses its session only when the heap is needed.
 */
final class SessionRelease {
  private static final double CROWDED = 0.4;
  private static final double NEARLY_FULL = 0.75;
  private static final long LARGE_BYTES = 1 << 20;

  /** `limit` is the share of the heap above which it is released. */
  private record Candidate(Object session, double limit, long bytes) {}

  private int lastCandidates;
  private long lastCollectionEnd;
  private long lastCollectionNanos;

  void run() throws IOException {
    if (!Spark.connectHasStarted()) {
      return;
    }
    List<Object> sessions = Spark.sessions();
    Clients.forgetAllBut(sessions);
    List<Object> executions = Spark.executions();
    Set<Integer> connected =
        heapShare() > CROWDED ? Clients.connectedPorts(Spark.connectAddress().getPort()) : null;
    List<Candidate> away = new ArrayList<>();
    for (Object session : sessions) {
      Clients.Client client = Clients.of(session);
      List<Object> own = executions.stream().filter(each -> get(each, "sessionHolder") == session).toList();
      boolean absent = client != null
          && (client.dead() || connected != null && !connected.contains(client.address().getPort()));
      if (!absent || own.stream().anyMatch(Activity::isRunning) || hasStream(session)) {
        continue;
      }
      if (client.dead()) {
        release(session, "its client has died");
      } else {
        // An execution that is left holds a result which nobody collected.
        boolean large = client.bytesSent() >= LARGE_BYTES || !own.isEmpty();
        away.add(new Candidate(
            session, large && client.holder() == null ? CROWDED : NEARLY_FULL, client.bytesSent()));
      }
    }
    away.sort(Comparator.comparingDouble(Candidate::limit).thenComparingLong(each -> - each.bytes));
    makeRoom(away);
  }

  private void makeRoom(List<Candidate> away) {
    // Only a full collection tells what is in use, and it stops every query. So they are rare.
    long pause = lastCollectionNanos * (away.size() > lastCandidates ? 3 : 100);
    if (away.isEmpty() || heapShare() <= away.get(0).limit || System.nanoTime() - lastCollectionEnd < pause) {
      return;
    }
    lastCandidates = away.size();
    for (Candidate candidate : away) {
      if (shareAfterCollection() <= candidate.limit) {
        return;
      }
      release(candidate.session, "no client is connected to it, and the driver is short of memory");
      lastCandidates--;
    }
  }

  private double shareAfterCollection() {
    long start = System.nanoTime();
    System.gc();
    lastCollectionEnd = System.nanoTime();
    lastCollectionNanos = lastCollectionEnd - start;
    return heapShare();
  }

  static double heapShare() {
    Runtime runtime = Runtime.getRuntime();
    return (double) (runtime.totalMemory() - runtime.freeMemory()) / runtime.maxMemory();
  }

  private static boolean hasStream(Object session) {
    return ((Object[]) get(session, "session", "streams", "active")).length > 0;
  }

  private static void release(Object session, String reason) {
    Extension.log("releasing session " + get(session, "sessionId") + ": " + reason);
    Object manager = get(Spark.connect(), "sessionManager");
    try {
      call(manager, "closeSession", get(session, "key"), false);
    } catch (Reflect.Mismatch e) { // Early 4.0 releases have no choice of letting the client reconnect.
      call(manager, "closeSession", get(session, "key"));
    }
  }
}
