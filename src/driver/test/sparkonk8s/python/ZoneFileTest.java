package sparkonk8s.python;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ZoneFileTest {
  @TempDir Path home;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "America/New_York",
        "Australia/Lord_Howe",
        "Europe/Dublin",
        "Africa/Casablanca",
        "Asia/Kathmandu",
        "Pacific/Apia",
        "UTC",
        "GMT-03:30"
      })
  void theCLibraryAgreesWithJavaFrom1800To2400(String name) throws IOException {
    ZoneId zone = ZoneId.of(name);
    List<Long> times =
        new Random(20).longs(2000, -5_364_662_400L, 13_569_465_600L).boxed().toList();
    Path input =
        Files.write(home.resolve("times"), times.stream().map(time -> "@" + time).toList());
    ProcessBuilder date = new ProcessBuilder("date", "-f", input.toString(), "+%Y-%m-%dT%H:%M:%S");
    date.environment().put("TZ", ZoneFile.in(home, zone).toString());
    assertEquals(
        times.stream()
            .map(
                time ->
                    Instant.ofEpochSecond(time)
                        .atZone(zone)
                        .format(DateTimeFormatter.ISO_LOCAL_DATE_TIME))
            .toList(),
        new String(date.start().getInputStream().readAllBytes(), StandardCharsets.UTF_8)
            .lines()
            .toList());
  }
}
