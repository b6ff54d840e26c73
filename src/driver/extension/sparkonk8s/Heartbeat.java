package sparkonk8s;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Leaves a file for as long as the driver can answer. The pod's liveness probe takes it away, and has the
 * driver stopped when none comes for a minute. A JVM that hangs could not do that for itself.
 */
final class Heartbeat {
  private static final Path WATCHED = Extension.FOLDER.resolve("watched");
  private static final Path BEAT = Extension.FOLDER.resolve("heartbeat");
  /** HTTP/2's greeting and an empty frame of settings, which a live server answers with its own. */
  private static final byte[] GREETING =
      "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0".getBytes(StandardCharsets.ISO_8859_1);
  private static final int PATIENCE_MILLIS = 20_000;
  private static final int ROOM_FOR_A_QUERY = 32 << 20;

  private int beatsWithoutContext;
  /** A field, so that the allocation cannot be optimised away. */
  private volatile byte[] room;

  void run() throws IOException {
    if (Spark.context() == null) {
      // Connect would go on listening. An orderly shutdown ends before the second beat, with its own code.
      if (++beatsWithoutContext == 2) {
        Extension.stopDriver("the SparkContext has stopped", 1);
      }
    } else if (Spark.connectHasStarted() && !Files.exists(BEAT) && hasRoom()) {
      greetConnect();
      Files.writeString(BEAT, "");
      Files.writeString(WATCHED, "");
      // The probe wrote that after a missed beat.
      if (Files.readString(Extension.TERMINATION_LOG).startsWith("unresponsive")) {
        Files.writeString(Extension.TERMINATION_LOG, "");
      }
    }
  }

  private boolean hasRoom() {
    try {
      room = SessionRelease.heapShare() > 0.9 ? new byte[ROOM_FOR_A_QUERY] : null;
      room = null;
      return true;
    } catch (OutOfMemoryError e) {
      System.err.println("spark-on-k8s: the heap is full, and no query has room");
      return false;
    }
  }

  private static void greetConnect() throws IOException {
    InetSocketAddress bound = Spark.connectAddress();
    InetAddress host =
        bound.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bound.getAddress();
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(host, bound.getPort()), PATIENCE_MILLIS);
      socket.setSoTimeout(PATIENCE_MILLIS);
      socket.getOutputStream().write(GREETING);
      socket.shutdownOutput();
      if (socket.getInputStream().readAllBytes().length == 0) {
        throw new IOException("Connect closed the connection without a word");
      }
    }
  }
}
