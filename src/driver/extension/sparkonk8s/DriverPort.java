package sparkonk8s;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.concurrent.Semaphore;

/** The extension's one port, for executors that are starting and for the server's storage. */
final class DriverPort {
  private static final int GREETING_MILLIS = 5000;
  /** As Spark derives it from the file. Null on an executor. */
  static volatile String rpcSecret;
  private static boolean isOpen;

  private final ServerSocket listener = new ServerSocket(Wire.port(), 1024);
  private final SecretHandover handover = new SecretHandover();
  /** Bounds the threads that callers without the secret can hold. */
  private final Semaphore strangers = new Semaphore(64);
  private final byte[] greeting;

  static synchronized void open() throws IOException {
    if (!isOpen) {
      Extension.repeat("serve executors and files", 0, new DriverPort()::acceptOne);
      isOpen = true;
    }
  }

  private DriverPort() throws IOException {
    rpcSecret = Base64.getEncoder().encodeToString(
        Files.readAllBytes(Path.of(Spark.setting("spark.authenticate.secret.file"))));
    greeting = (Wire.VERSION + " " + Wire.storageSecret(rpcSecret)).getBytes(StandardCharsets.UTF_8);
  }

  private void acceptOne() throws IOException {
    Socket socket = listener.accept();
    if (!strangers.tryAcquire()) {
      socket.close();
      return;
    }
    Thread thread = new Thread(() -> serve(socket), "spark-on-k8s: storage");
    thread.setDaemon(true);
    thread.start();
  }

  private void serve(Socket socket) {
    try (socket) {
      Wire wire;
      String line;
      try {
        wire = new Wire(socket);
        socket.setSoTimeout(GREETING_MILLIS);
        line = wire.readLine();
      } finally {
        strangers.release();
      }
      if (line.matches("executor \\w+")) {
        handover.serve(wire, rpcSecret, line.split(" ")[1]);
      } else if (MessageDigest.isEqual(greeting, line.getBytes(StandardCharsets.UTF_8))) {
        socket.setSoTimeout(0);
        new StorageService(wire).run();
      }
    } catch (IOException e) {
      // The caller has left.
    }
  }
}
