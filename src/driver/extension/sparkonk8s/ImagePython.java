package sparkonk8s;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;

/** What a client must know of the pods to make a Python environment for them. */
final class ImagePython {
  /** The driver's processor, and those of the executors so far. */
  static final Set<String> MACHINES =
      new ConcurrentSkipListSet<>(Set.of(System.getenv("SPARK_ON_K8S_MACHINE")));
  private static final Map<String, byte[]> answers = new HashMap<>();

  private ImagePython() {}

  static boolean has(String minorVersion) {
    byte[] version = run("import sys; print('%d.%d' % sys.version_info[:2], end='')");
    return new String(version, StandardCharsets.UTF_8).equals(minorVersion);
  }

  /** What the image's Python prints for this source; nothing if there is no Python. */
  static synchronized byte[] run(String source) {
    String program = System.getenv().getOrDefault(
        "PYSPARK_PYTHON", System.getenv().getOrDefault("PYSPARK_DRIVER_PYTHON", "python3"));
    return answers.computeIfAbsent(source, unused -> {
      try {
        Process python =
            new ProcessBuilder(program, "-").redirectError(ProcessBuilder.Redirect.INHERIT).start();
        try (OutputStream input = python.getOutputStream()) {
          input.write(source.getBytes(StandardCharsets.UTF_8));
        }
        return python.getInputStream().readAllBytes();
      } catch (IOException e) {
        return new byte[0];
      }
    });
  }
}
