package sparkonk8s;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The folder behind python:/, which holds environments/ID and the layers/KEY that those list. On a disk, the
 * next server finds them again.
 */
final class PythonStore {
  static final Path FOLDER =
      Store.DISK == null ? Extension.FOLDER.resolve("python-store") : Store.DISK.resolve("python");
  private static final int KEPT_ENVIRONMENTS = 8;
  private static boolean swept;

  private PythonStore() {}

  /** Its first use clears what earlier servers left, but for their latest environments. */
  static synchronized Path root() throws IOException {
    if (swept) {
      return FOLDER;
    }
    List<File> environments = filesIn("environments");
    environments.sort(Comparator.comparingLong(File::lastModified).reversed());
    Set<String> kept = new HashSet<>();
    for (File environment : environments.subList(0, Math.min(KEPT_ENVIRONMENTS, environments.size()))) {
      kept.add(environment.getName());
      kept.addAll(List.of(Files.readString(environment.toPath()).split("\\s+")));
    }
    for (String part : List.of("environments", "layers", "drafts")) {
      for (File file : filesIn(part)) {
        if (!kept.contains(file.getName())) {
          Store.deleteAll(file.toPath());
        }
      }
    }
    swept = true;
    return FOLDER;
  }

  private static List<File> filesIn(String part) throws IOException {
    return new ArrayList<>(List.of(Files.createDirectories(FOLDER.resolve(part)).toFile().listFiles()));
  }
}
