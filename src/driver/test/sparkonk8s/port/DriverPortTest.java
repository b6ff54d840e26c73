package sparkonk8s.port;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import sparkonk8s.Protocol.Greeting;
import sparkonk8s.Protocol.Request;
import sparkonk8s.Protocol.Status;
import sparkonk8s.storage.LocalStorage;

class DriverPortTest {
  private static Wire call(String greeting) throws IOException {
    Socket socket = new Socket();
    socket.connect(LocalStorage.PORT.loopbackAddress());
    socket.setSoTimeout(10_000);
    Wire wire = new Wire(socket);
    wire.writeLine(greeting);
    wire.out.flush();
    return wire;
  }

  private static Wire logIn() throws IOException {
    Wire wire = call(Greeting.STORAGE + " " + LocalStorage.SECRET);
    wire.in.readShort();
    wire.readText();
    return wire;
  }

  @Test
  void aWrongSecretGetsNoByte() throws IOException {
    try (Wire wire = call(Greeting.STORAGE + " guess")) {
      assertEquals(-1, wire.in.read());
    }
  }

  @Test
  void anUnknownRequestIsAnsweredAsOne() throws IOException {
    try (Wire wire = logIn()) {
      wire.out.writeByte(200);
      wire.out.write(new byte[1 << 20]);
      wire.out.flush();
      assertEquals(Status.FAILED, wire.read(Status.class));
      assertTrue(wire.readText().contains("knows no Request 200"));
    }
  }

  @Test
  void answersComeInTheOrderOfTheirRequests() throws IOException {
    try (Wire wire = logIn()) {
      for (String location :
          new String[] {"scratch:/made", "scratch:/../out", "scratch:/made/too"}) {
        wire.out.writeByte(Request.MAKE_FOLDERS.code());
        wire.writeText(location);
      }
      wire.out.flush();
      assertEquals(Status.OK, wire.read(Status.class));
      assertEquals(Status.FAILED, wire.read(Status.class));
      assertTrue(wire.readText().contains("leads out"));
      assertEquals(Status.OK, wire.read(Status.class));
    }
  }
}
