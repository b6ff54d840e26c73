package sparkonk8s.sessions;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import sparkonk8s.spark.Connect;

class StandingTest {
  private static final Connect.Key SESSION = new Connect.Key("user", "session");
  private static final Clients.Caller NOTEBOOK = new Clients.Caller("kernel", null, "", 1);
  private static final Clients.Caller PROGRAM = new Clients.Caller(null, "run", "", 1);
  private static final Clients.Caller STRANGER = new Clients.Caller(null, null, "", 1);

  private long now;
  private final Clients clients = new Clients(() -> now);

  private void sendMuch(Clients.Caller caller) {
    clients.noteRequest(SESSION, caller, 50 << 20);
  }

  private void stayAway(int minutes) {
    now += TimeUnit.MINUTES.toMillis(minutes);
    clients.forgetAllBut(List.of(SESSION));
  }

  private void reportPresence(Clients.Caller caller) {
    clients.noteRequest(new Connect.Key("user", "no session"), caller, 1);
  }

  private Standing whileNotConnected() {
    return Standing.of(clients.of(SESSION), clients, false, false);
  }

  @Test
  void aSilentNotebookIsHeldForAsLongAsItsTunnelReports() {
    sendMuch(NOTEBOOK);
    stayAway(3000);
    assertEquals(Standing.AWAY, whileNotConnected());
    reportPresence(NOTEBOOK);
    assertEquals(Standing.HELD, whileNotConnected());
    clients.noteDeath("another kernel");
    assertEquals(Standing.HELD, whileNotConnected());
    clients.noteDeath("kernel");
    assertEquals(Standing.DEAD, whileNotConnected());
  }

  @Test
  void aCommandKeepsItsSessionsFromExpiringButNotAKilledProcessesMemory() {
    sendMuch(PROGRAM);
    assertTrue(clients.isPresent(clients.of(SESSION)));
    assertEquals(Standing.AWAY, whileNotConnected());
    stayAway(2);
    assertFalse(clients.isPresent(clients.of(SESSION)));
  }

  @Test
  void aConnectionThatGrpcMayHaveClosedForIdlenessIsNoSignOfDeath() {
    sendMuch(STRANGER);
    assertEquals(Standing.PROBABLY_ABANDONED, whileNotConnected());
    assertEquals(Standing.HELD, Standing.of(clients.of(SESSION), clients, true, false));
    stayAway(30);
    assertEquals(Standing.AWAY, whileNotConnected());
  }

  @Test
  void aStreamsWorkerDoesNotDisplaceTheNotebook() {
    sendMuch(NOTEBOOK);
    sendMuch(STRANGER);
    clients.noteDeath("kernel");
    sendMuch(STRANGER);
    assertEquals(Standing.DEAD, whileNotConnected());
  }
}
