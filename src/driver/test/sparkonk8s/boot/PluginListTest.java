package sparkonk8s.boot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginListTest {
  @TempDir Path folder;

  private String given(String... arguments) throws IOException {
    return String.join(" ", PluginList.addTo(arguments, folder.resolve("defaults")))
        .replace("--conf spark.plugins.defaultList", "");
  }

  @Test
  void oursJoinsWhicheverListWins() throws IOException {
    assertEquals("=,sparkonk8s.Plugin server.jar", given("server.jar"));
    Files.writeString(folder.resolve("defaults"), "spark.plugins.defaultList  of.Image \n");
    assertEquals("=of.Image,sparkonk8s.Plugin", given());
    assertEquals(
        "=of.Image,sparkonk8s.Plugin =of.User,sparkonk8s.Plugin",
        given("--conf", "spark.plugins.defaultList=of.User"));
  }
}
