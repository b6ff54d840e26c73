package sparkonk8s.python;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** The cases that the client's unit tests run too. make_layers.py writes and describes them. */
class LayersTest {
  private static final Path CASES =
      Path.of(System.getProperty("repository"), "tests/unit/fixtures/layers");

  @TestFactory
  Stream<DynamicTest> eachSharedCaseGivesItsResult(@TempDir Path home) throws IOException {
    List<String> lines = Files.readAllLines(CASES.resolve("cases.txt"));
    assertTrue(lines.size() > 50);
    return lines.stream()
        .map(line -> (line + " ").split(" ", 3))
        .map(w -> dynamicTest(w[0], () -> check(w[0], w[1], w[2].strip(), home.resolve(w[0]))));
  }

  private static void check(String file, String key, String result, Path home) throws Throwable {
    Path outside = Files.createDirectories(home.resolve("outside"));
    Path folder = Files.createDirectories(home.resolve("in"));
    Executable unpacking =
        () -> Layers.unpack(Files.newInputStream(CASES.resolve(file)), key, folder);
    if (result.equals("refused")) {
      assertThrows(IOException.class, unpacking);
    } else {
      unpacking.execute();
      assertEquals(result, listing(folder));
    }
    assertEquals("", listing(outside));
  }

  private static String listing(Path folder) throws IOException {
    Set<String> words = new TreeSet<>();
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path path : all.skip(1).toList()) {
        Path name = folder.relativize(path);
        if (Files.isSymbolicLink(path)) {
          words.add(name + ">" + Files.readSymbolicLink(path));
        } else if (Files.isRegularFile(path)) {
          boolean isProgram =
              Files.getPosixFilePermissions(path).contains(PosixFilePermission.OWNER_EXECUTE);
          words.add(name + (isProgram ? "*" : "=") + Files.readString(path));
        } else if (path.toFile().list().length == 0) {
          words.add(name + "/");
        }
      }
    }
    return String.join(" ", words);
  }
}
