package sparkonk8s.boot;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import sparkonk8s.Log;
import sparkonk8s.Pod;
import sparkonk8s.Protocol.Greeting;
import sparkonk8s.Protocol.Limit;
import sparkonk8s.Protocol.Sign;
import sparkonk8s.port.Wire;

/**
 * Runs before Spark, and takes the user's own jars through the tunnel. Each argument is
 * SHA256:SIZE:NAME from the pod's spec, so no other content is accepted.
 */
public final class ReceiveJars {
  private static final int SILENCE_MILLIS = 60_000;

  private ReceiveJars() {}

  public static void main(String[] jars) throws IOException {
    Path folder = Files.createDirectories(Pod.SCRATCH.resolve("jars"));
    Log.say(Sign.JARS_AWAITED);
    try (ServerSocket listener =
        new ServerSocket(Pod.driverPort(), 8, InetAddress.getByName("127.0.0.1"))) {
      while (true) {
        try (Wire wire = new Wire(listener.accept())) {
          wire.socket.setSoTimeout(SILENCE_MILLIS);
          if (wire.readLine().equals(Greeting.JARS)) {
            wire.out.writeBoolean(true);
            wire.out.flush();
            for (String jar : jars) {
              receive(wire, folder, jar.split(":", 3));
            }
            wire.out.writeBoolean(true);
            wire.out.flush();
            Log.say(Sign.JARS_ARRIVED);
            return;
          }
        } catch (IOException e) {
          Log.say("the jars did not arrive whole: " + e);
        }
      }
    }
  }

  private static void receive(Wire wire, Path folder, String[] jar) throws IOException {
    MessageDigest digest = Wire.sha256();
    byte[] chunk = new byte[Limit.CHUNK_BYTES];
    try (OutputStream file =
        new DigestOutputStream(Files.newOutputStream(folder.resolve(jar[2])), digest)) {
      for (long left = Long.parseLong(jar[1]); left > 0; left -= chunk.length) {
        int count = (int) Math.min(left, chunk.length);
        wire.in.readFully(chunk, 0, count);
        file.write(chunk, 0, count);
      }
    }
    if (!HexFormat.of().formatHex(digest.digest()).equals(jar[0])) {
      throw new IOException(jar[2] + " is not the file that the server was made with");
    }
  }
}
