package sparkonk8s.sessions;

import java.util.concurrent.TimeUnit;

/** How sure it is that a session without work is still wanted. */
enum Standing {
  HELD(Double.POSITIVE_INFINITY),
  /** Its client may be asleep, or merely silent. */
  AWAY(0.75),
  /** It holds much, and its client left with no sign of being ours to watch. */
  PROBABLY_ABANDONED(0.4),
  DEAD(0);

  private static final long LARGE_BYTES = 1 << 20;

  /** gRPC closes a live client's connection after this long without a call. */
  private static final long IDLE_CHANNEL_MILLIS = TimeUnit.MINUTES.toMillis(30);

  /** The share of the heap above which it is released. */
  final double heapLimit;

  Standing(double heapLimit) {
    this.heapLimit = heapLimit;
  }

  static Standing of(
      Clients.Client client, Clients clients, boolean isConnected, boolean hasUncollectedResult) {
    boolean hasHolder = client.caller().holder() != null;
    if (client.dead()) {
      return DEAD;
    }
    // A command's presence does not tell which of its processes are alive.
    if (isConnected || hasHolder && clients.isPresent(client)) {
      return HELD;
    }
    boolean isLarge = client.bytesSent() >= LARGE_BYTES || hasUncollectedResult;
    boolean leftEarly = clients.now() - client.lastCallMillis() < IDLE_CHANNEL_MILLIS;
    return isLarge && leftEarly && client.caller().sponsor() == null ? PROBABLY_ABANDONED : AWAY;
  }
}
