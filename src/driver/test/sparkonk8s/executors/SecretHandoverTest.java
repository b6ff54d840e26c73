package sparkonk8s.executors;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sparkonk8s.port.Wire;

class SecretHandoverTest {
  @TempDir Path home;

  private SecretHandover forExecutorAt(String address) throws IOException {
    Pod pod =
        new PodBuilder()
            .withNewMetadata()
            .withUid("uid")
            .endMetadata()
            .withNewStatus()
            .addNewPodIP(address)
            .endStatus()
            .build();
    return new SecretHandover(
        "secret", Files.writeString(home.resolve("jar"), "classes"), () -> List.of(pod));
  }

  /** What a caller on the loopback gets. */
  private static String ask(SecretHandover handover, boolean confirms) throws IOException {
    InetAddress loopback = InetAddress.getByName("127.0.0.1");
    try (ServerSocket listener = new ServerSocket(0, 1, loopback);
        Socket caller = new Socket(loopback, listener.getLocalPort())) {
      CompletableFuture<Void> served =
          CompletableFuture.runAsync(
              () -> {
                try (Wire wire = new Wire(listener.accept())) {
                  handover.serve(wire, () -> {});
                } catch (IOException e) {
                  // The caller left without a word.
                }
              });
      String received = new String(caller.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (confirms && !received.isEmpty()) {
        caller.getOutputStream().write('\n');
      }
      caller.shutdownOutput();
      served.join();
      return received;
    }
  }

  @Test
  void anExecutorIsServedUntilItHasConfirmed() throws IOException {
    SecretHandover handover = forExecutorAt("127.0.0.1");
    assertEquals("secret\nclasses", ask(handover, false));
    assertEquals("secret\nclasses", ask(handover, true));
    assertEquals("", ask(handover, true));
  }

  @Test
  void anotherAddressGetsNothing() throws IOException {
    assertEquals("", ask(forExecutorAt("127.0.0.2"), true));
  }
}
