package sparkonk8s.python;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import sparkonk8s.Refusal;
import sparkonk8s.port.Wire;

/**
 * Where a plain client's session meets the `connect up` or `connect run` that can send it an
 * environment. Nothing is sent until a session has Python code to run.
 */
public final class PythonOffers {
  private static final long POLL_MILLIS = 20_000;

  /** For a sender that is just starting, or is between two connections. */
  private static final long ABSENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private static final class Demand {
    final String version;
    final boolean forStream;
    boolean taken;
    String program;
    String failure;

    Demand(String version, boolean forStream) {
      this.version = version;
      this.forStream = forStream;
    }
  }

  private static final Object lock = new Object();
  private static final List<Demand> demands = new ArrayList<>();

  /** The Python version of each sender that is connected. */
  private static final List<String> senders = new ArrayList<>();

  private static final Map<String, String> latestByVersion = new HashMap<>();

  private PythonOffers() {}

  /** Gives the program that starts the environment; empty for the image's Python. */
  static String demand(String version, boolean forStream) {
    long patience = ImagePython.has(version) ? 0 : ABSENCE_NANOS;
    Demand demand = new Demand(version, forStream);
    synchronized (lock) {
      demands.add(demand);
      lock.notifyAll();
      try {
        for (long lastSeen = System.nanoTime(); demand.program == null; lock.wait(100)) {
          if (demand.failure != null) {
            throw new Refusal(demand.failure);
          } else if (!senders.isEmpty()) {
            lastSeen = System.nanoTime();
          } else if (System.nanoTime() - lastSeen >= patience) {
            return latestByVersion.getOrDefault(version, "");
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new Refusal("The query was cancelled while it waited for its Python.");
      } finally {
        demands.remove(demand);
      }
      latestByVersion.put(version, demand.program);
      return demand.program;
    }
  }

  /**
   * Passes demands to one sender until it leaves. It answers a pause too, which shows that it is
   * still there.
   */
  public static void serve(Wire sender, String version) throws IOException {
    Demand demand = null;
    synchronized (lock) {
      senders.add(version);
    }
    try {
      while (true) {
        demand = take(version);
        sender.writeText(demand == null ? "" : demand.version);
        sender.out.writeBoolean(demand != null && demand.forStream);
        sender.out.flush();
        sender.socket.setSoTimeout(demand == null ? (int) POLL_MILLIS : 0);
        boolean succeeded = sender.in.readBoolean();
        String answer = sender.readText();
        synchronized (lock) {
          if (demand != null) {
            demand.program = succeeded ? answer : null;
            demand.failure = succeeded ? null : answer;
            lock.notifyAll();
          }
        }
        demand = null;
      }
    } catch (InterruptedException e) {
      throw new IOException(e);
    } finally {
      synchronized (lock) {
        senders.remove(version);
        if (demand != null) {
          demand.taken = false;
        }
        lock.notifyAll();
      }
    }
  }

  /** A sender with the session's own Python comes first, since it knows the packages' versions. */
  private static Demand take(String version) throws InterruptedException {
    long end = System.currentTimeMillis() + POLL_MILLIS;
    synchronized (lock) {
      for (long left = POLL_MILLIS; left > 0; left = end - System.currentTimeMillis()) {
        for (Demand demand : demands) {
          if (!demand.taken
              && (demand.version.equals(version) || !senders.contains(demand.version))) {
            demand.taken = true;
            return demand;
          }
        }
        lock.wait(left);
      }
    }
    return null;
  }
}
