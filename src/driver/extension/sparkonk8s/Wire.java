package sparkonk8s;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * One connection to the driver's own port. The caller starts with a line: "executor" and its processor, or
 * the protocol's version and the storage secret. Requests are then a Request's number and its fields, and
 * each answer starts with a Status. Numbers are big-endian, and text is a length and UTF-8.
 * storage/connection.h is the other client.
 */
final class Wire implements Closeable {
  static final String VERSION = "1";
  static final int CHUNK_BYTES = 256 << 10;
  private static final int LONGEST_TEXT = 1 << 16;

  enum Request {
    STAT,
    LIST,
    READ,
    WRITE,
    MAKE_FOLDERS,
    RENAME,
    DELETE,
    LINK,
    DESCRIBE_PYTHON,
    OFFER_PYTHON,
    SCALE
  }

  enum Status { OK, NOT_FOUND, EXISTS, FAILED }

  enum WriteMode { NEW, REPLACE, CONTINUE }

  final Socket socket;
  final DataInputStream in;
  final DataOutputStream out;

  Wire(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setKeepAlive(true);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), 1 << 16));
    out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream(), 1 << 16));
  }

  /** Clients get this one, and cannot work out Spark's RPC secret from it. */
  static String storageSecret(String rpcSecret) {
    return HexFormat.of().formatHex(
        sha256().digest(("storage " + rpcSecret).getBytes(StandardCharsets.UTF_8)));
  }

  static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  static int port() {
    return Integer.parseInt(System.getenv("SPARK_ON_K8S_DRIVER_PORT"));
  }

  String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.readUnsignedByte(); next != '\n' && line.length() < 100;
         next = in.readUnsignedByte()) {
      line.append((char) next);
    }
    return line.toString();
  }

  void writeLine(String line) throws IOException {
    out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
  }

  String readText() throws IOException {
    int length = in.readInt();
    if (length < 0 || length > LONGEST_TEXT) {
      throw new IOException("a text of " + length + " bytes");
    }
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return new String(bytes, StandardCharsets.UTF_8);
  }

  void writeText(String text) throws IOException {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
