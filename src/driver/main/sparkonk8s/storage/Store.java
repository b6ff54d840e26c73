package sparkonk8s.storage;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sparkonk8s.Log;
import sparkonk8s.Protocol.Location;
import sparkonk8s.Protocol.Sign;

/** The files behind disk:/, scratch:/ and python:/, in folders of the driver's pod. */
public final class Store {
  /** It learns of each folder into which an earlier driver was writing when it died. */
  public interface Witness {
    void see(Path folder) throws IOException;
  }

  /** Kept free, so that the catalog can still be written and tables dropped. */
  private static final long RESERVED_BYTES = 64 << 20;

  private static final Pattern DOWNLOAD = Pattern.compile(Location.DOWNLOADS + "(\\d{1,18})-\\w+");

  private final Path scratch;
  private final Path disk;
  private final Map<String, Long> downloaded = new ConcurrentHashMap<>();
  private final Set<String> openSchemes = ConcurrentHashMap.newKeySet();
  private volatile Witness witness = folder -> {};

  /** `disk` is null on a server without one. */
  public Store(Path scratch, Path disk) {
    this.scratch = scratch;
    this.disk = disk;
  }

  public boolean hasDisk() {
    return disk != null;
  }

  public void onUncommittedWrite(Witness next) {
    witness = next;
  }

  /** The first use of a scheme clears what earlier servers left there. */
  Path locate(String location) throws IOException {
    Path path = pathOf(location);
    if (!openSchemes.contains(schemeOf(location))) {
      open(schemeOf(location));
    }
    return path;
  }

  /** No request can make a symbolic link, so nothing leads out of the root. */
  public Path pathOf(String location) throws IOException {
    Path root =
        switch (schemeOf(location)) {
          case "scratch" -> scratch.resolve("files");
          case "disk" -> requireDisk().resolve("files");
          case "python" -> hasDisk() ? disk.resolve("python") : scratch.resolve("python-store");
          default -> throw new IOException(location + " starts with neither disk:/ nor scratch:/");
        };
    Path path = Path.of(root + location.substring(location.indexOf(':') + 1)).normalize();
    if (!path.startsWith(root)) {
      throw new IOException(location + " leads out of the server's storage");
    }
    return path;
  }

  boolean isOnDisk(Path path) {
    return hasDisk() && path.startsWith(disk);
  }

  void requireRoom(Path path) throws IOException {
    if (isOnDisk(path)) {
      requireRoomOnDisk();
    }
  }

  public void requireRoomOnDisk() throws IOException {
    if (requireDisk().toFile().getUsableSpace() < RESERVED_BYTES) {
      Log.say(Sign.DISK_FULL);
      throw new IOException(
          Sign.DISK_FULL_ERROR + " Drop tables or delete files, or enlarge its claim.");
    }
  }

  void countDownload(String location, int bytes) throws IOException {
    Matcher download = DOWNLOAD.matcher(location);
    if (!download.lookingAt()) {
      return;
    }
    long limit = Long.parseLong(download.group(1));
    if (downloaded.merge(download.group(), (long) bytes, Long::sum) > limit) {
      throw new IOException(
          "This result is larger than the "
              + (limit >> 20)
              + " MiB "
              + Sign.RESULT_TOO_LARGE
              + ".");
    }
  }

  /** Table formats commit by a rename, and rely on its failing when the name is taken. */
  synchronized void rename(Path from, Path to, boolean replaceFile) throws IOException {
    if (Files.exists(to) && !(replaceFile && Files.isRegularFile(to))) {
      throw Files.exists(from) ? new FileAlreadyExistsException("") : new NoSuchFileException("");
    }
    if (isOnDisk(from) != isOnDisk(to)) {
      throw new IOException("a rename cannot cross between disk:/ and scratch:/");
    }
    Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
  }

  public static void deleteAll(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
        for (Path child : children) {
          deleteAll(child);
        }
      }
    }
    Files.deleteIfExists(path);
  }

  private static String schemeOf(String location) {
    return location.substring(0, Math.max(location.indexOf(":/"), 0));
  }

  private Path requireDisk() throws IOException {
    if (!hasDisk()) {
      throw new IOException(Sign.NO_DISK);
    }
    return disk;
  }

  private synchronized void open(String scheme) throws IOException {
    if (openSchemes.contains(scheme)) {
      return;
    }
    Path root = Files.createDirectories(pathOf(scheme + ":/"));
    if (scheme.equals("disk")) {
      sweep(root);
    } else if (scheme.equals("python")) {
      PythonStore.sweep(this);
    }
    openSchemes.add(scheme);
  }

  /**
   * A write that died with its driver leaves finished tasks' files, which the next write there
   * would commit.
   */
  private void sweep(Path folder) throws IOException {
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder, Files::isDirectory)) {
      for (Path child : children) {
        String name = child.getFileName().toString();
        boolean uncommitted = name.equals("_temporary") && Files.isDirectory(child.resolve("0"));
        if (uncommitted) {
          witness.see(folder);
        }
        if (uncommitted
            || name.startsWith(".spark-staging-")
            || name.startsWith(".hive-staging_")
            || name.startsWith(".spark-on-k8s-")) {
          deleteAll(child);
        } else {
          sweep(child);
        }
      }
    }
  }
}
