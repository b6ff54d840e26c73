package sparkonk8s.python;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import sparkonk8s.Protocol.Limit;

/** Takes a layer's members, by the rule that environment/unpacking.h states for both sides. */
final class LayerFolder {
  private final Path root;
  private final byte[] chunk = new byte[Limit.CHUNK_BYTES];

  /** A folder is never replaced, so each is looked at once. */
  private final Set<Path> realFolders = new HashSet<>();

  LayerFolder(Path root) throws IOException {
    this.root = Files.createDirectories(root);
  }

  static IOException refusal(String name, String why) {
    return new IOException("a package's archive is refused: \"" + name + "\" " + why);
  }

  void addFolder(String name) throws IOException {
    enter(name, stepsOfName(name));
  }

  void addFile(String name, boolean isProgram, InputStream content, long size) throws IOException {
    Path path = placeFor(name);
    try (OutputStream file = create(name, path)) {
      for (long left = size; left > 0; left -= chunk.length) {
        int count = (int) Math.min(left, chunk.length);
        if (content.readNBytes(chunk, 0, count) < count) {
          throw new IOException("a package's archive is damaged: it is cut short");
        }
        file.write(chunk, 0, count);
      }
    }
    if (isProgram && !path.toFile().setExecutable(true, false)) {
      throw new IOException("cannot make " + name + " executable");
    }
  }

  void addLink(String name, String target) throws IOException {
    Path path = placeFor(name);
    List<String> steps = stepsOf(target);
    int climb = steps.lastIndexOf("..") + 1;
    if (target.isEmpty()
        || target.startsWith("/")
        || climb >= stepsOf(name).size()
        || !steps.subList(0, climb).stream().allMatch(".."::equals)) {
      throw refusal(name, "could lead outside its folder");
    } else if (Files.exists(path, NOFOLLOW_LINKS)) {
      throw refusal(name, "would replace what is there");
    }
    Files.createSymbolicLink(path, Path.of(target));
  }

  private static OutputStream create(String name, Path path) throws IOException {
    try {
      return Files.newOutputStream(path, CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      if (!Files.isRegularFile(path, NOFOLLOW_LINKS)) {
        throw refusal(name, "would replace what is there");
      }
      Files.delete(path);
      return Files.newOutputStream(path, CREATE_NEW);
    }
  }

  private Path placeFor(String name) throws IOException {
    List<String> steps = stepsOfName(name);
    if (steps.isEmpty()) {
      throw refusal(name, "would replace what is there");
    }
    int last = steps.size() - 1;
    return enter(name, steps.subList(0, last)).resolve(steps.get(last));
  }

  private Path enter(String name, List<String> steps) throws IOException {
    Path path = root;
    for (String step : steps) {
      path = path.resolve(step);
      if (realFolders.add(path) && !Files.isDirectory(path, NOFOLLOW_LINKS)) {
        if (Files.exists(path, NOFOLLOW_LINKS)) {
          throw refusal(name, "needs a folder where a link or a file is");
        }
        Files.createDirectory(path);
      }
    }
    return path;
  }

  private static List<String> stepsOfName(String name) throws IOException {
    List<String> steps = stepsOf(name);
    if (steps.contains("..")) {
      throw refusal(name, "would lie outside its folder");
    }
    return steps;
  }

  private static List<String> stepsOf(String path) {
    return Arrays.stream(path.split("/")).filter(s -> !s.isEmpty() && !s.equals(".")).toList();
  }
}
