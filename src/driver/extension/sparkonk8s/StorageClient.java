package sparkonk8s;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.apache.hadoop.fs.FileAlreadyExistsException;

/** Connections from Spark's JVMs, the driver's too, to the server's storage. */
final class StorageClient {
  interface Exchange<T> {
    T run(Wire wire) throws IOException;
  }

  private static final int CONNECT_MILLIS = 30_000;
  private static final BlockingQueue<Wire> IDLE = new ArrayBlockingQueue<>(16);

  private StorageClient() {}

  /** Sends the request's start, and leaves the rest to `exchange`. */
  static <T> T ask(Wire.Request request, String location, Exchange<T> exchange) throws IOException {
    Wire wire = begin(request, location);
    boolean inStep = false;
    try {
      T result = exchange.run(wire);
      inStep = true;
      return result;
    } catch (FileNotFoundException | FileAlreadyExistsException e) {
      inStep = true;
      throw e;
    } finally {
      release(wire, inStep);
    }
  }

  /** At most one chunk; 0 at the file's end. */
  static int read(String location, long position, byte[] into, int most) throws IOException {
    return ask(Wire.Request.READ, location, wire -> {
      wire.out.writeLong(position);
      wire.out.writeInt(most);
      expectSuccess(wire, location);
      int count = wire.in.readInt();
      wire.in.readFully(into, 0, count);
      return count;
    });
  }

  static Wire begin(Wire.Request request, String location) throws IOException {
    Wire idle = IDLE.poll();
    Wire wire = idle != null ? idle : connect();
    wire.out.writeByte(request.ordinal());
    wire.writeText(location);
    return wire;
  }

  /** One whose exchange broke off cannot serve again. */
  static void release(Wire wire, boolean inStep) throws IOException {
    if (!inStep || !IDLE.offer(wire)) {
      wire.close();
    }
  }

  static void expectSuccess(Wire wire, String location) throws IOException {
    wire.out.flush();
    switch (Wire.Status.values()[wire.in.readUnsignedByte()]) {
      case NOT_FOUND -> throw new FileNotFoundException("File " + location + " does not exist");
      case EXISTS -> throw new FileAlreadyExistsException(location + " already exists");
      case FAILED -> throw new IOException(location + ": " + wire.readText());
      default -> { }
    }
  }

  private static Wire connect() throws IOException {
    boolean onDriver = DriverPort.rpcSecret != null;
    InetAddress driver = onDriver ? InetAddress.getLoopbackAddress() :
        InetAddress.getByName(System.getenv("SPARK_ON_K8S_DRIVER_HOST"));
        Socket socket = new Socket();
        socket.connect(new InetSocketAddress(driver, Wire.port()), CONNECT_MILLIS);
        Wire wire = new Wire(socket);
        wire.writeLine(Wire.VERSION + " "
            + Wire.storageSecret(onDriver ? DriverPort.rpcSecret : System.getenv("_SPARK_AUTH_SECRET")));
        wire.out.flush();
        // What the server says of itself is for other clients.
        wire.in.readShort();
        wire.readText();
        return wire;
    }
  }
