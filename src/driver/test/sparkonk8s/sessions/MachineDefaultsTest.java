package sparkonk8s.sessions;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.time.ZoneId;
import org.junit.jupiter.api.Test;

class MachineDefaultsTest {
  @Test
  void aZoneThatJavaLacksFallsBackOnItsOffset() {
    assertEquals(ZoneId.of("Asia/Kolkata"), MachineDefaults.parseZone("Asia/Kolkata,GMT+05:30"));
    assertEquals(ZoneId.of("GMT-03:00"), MachineDefaults.parseZone("America/Not_Yet,GMT-03:00"));
  }

  @Test
  void textThatIsNoZoneReachesNeitherAPathNorPython() {
    assertNull(MachineDefaults.parseZone("../../etc/passwd,'; import os; ',"));
  }
}
