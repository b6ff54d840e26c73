package sparkonk8s;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The files behind disk:/ and scratch:/, in folders of the driver's pod. */
final class Store {
  /** Null on a server without a disk. */
  static final Path DISK =
      System.getenv("SPARK_ON_K8S_DISK") == null ? null : Path.of(System.getenv("SPARK_ON_K8S_DISK"));
  private static final Path DISK_FILES = DISK == null ? null : DISK.resolve("files");
  /** Kept free, so that the catalog can still be written and tables dropped. */
  private static final long RESERVED_BYTES = 64 << 20;

  private static final Pattern DOWNLOAD = Pattern.compile("scratch:/downloads/(\\d{1,18})-\\w+");
  private static final Map<String, Long> DOWNLOADED = new ConcurrentHashMap<>();

  private static boolean swept;

  private Store() {}

  /**
   * From disk:/PATH or scratch:/PATH. No request can make a symbolic link, so nothing leads out of the root.
   */
  static Path locate(String location) throws IOException {
    Path root = switch (location.substring(0, Math.max(location.indexOf(":/"), 0))) {
      case "scratch" -> Extension.FOLDER.resolve("files");
      case "disk" -> diskRoot();
      case "python" -> PythonStore.root();
      default -> throw new IOException(location + " starts with neither disk:/ nor scratch:/");
    };
    Path path = below(root, location);
    if (!path.startsWith(root)) {
      throw new IOException(location + " leads out of the server's storage");
    }
    if (!Files.isDirectory(root)) {
      Files.createDirectories(root);
    }
    return path;
  }

  /** For a location that `locate` has checked. */
  static Path pathOnDisk(String location) {
    return below(DISK_FILES, location);
  }

  private static Path below(Path root, String location) {
    return Path.of(root + location.substring(location.indexOf(':') + 1)).normalize();
  }

  static boolean isOnDisk(Path path) {
    return DISK != null && path.startsWith(DISK);
  }

  static void requireRoom(Path path) throws IOException {
    if (isOnDisk(path) && DISK.toFile().getUsableSpace() < RESERVED_BYTES) {
      Extension.log("the disk is full");
      throw new IOException("The server's disk is full. Drop tables or delete files, or enlarge its claim.");
    }
  }

  /** A result on its way to a notebook lies in downloads/LIMIT-ID. */
  static void countDownload(String location, int bytes) throws IOException {
    Matcher download = DOWNLOAD.matcher(location);
    if (download.lookingAt() && DOWNLOADED.merge(download.group(), (long) bytes, Long::sum) > Long.parseLong(download.group(1))) {
      throw new IOException("This result is larger than the " + (Long.parseLong(download.group(1)) >> 20)
          + " MiB that one write may bring to the notebook.");
    }
  }

  /** Table formats commit by a rename, and rely on its failing when the name is taken. */
  static synchronized void rename(Path from, Path to, boolean replaceFile) throws IOException {
    if (Files.exists(to) && !(replaceFile && Files.isRegularFile(to))) {
      throw Files.exists(from) ? new FileAlreadyExistsException("") :
        new NoSuchFileException("");
    }
    if (isOnDisk(from) != isOnDisk(to)) {
      throw new IOException("a rename cannot cross between disk:/ and scratch:/");
    }
    Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
  }

  static void deleteAll(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
        for (Path child : children) {
          deleteAll(child);
        }
      }
    }
    Files.deleteIfExists(path);
  }

  private static synchronized Path diskRoot() throws IOException {
    if (DISK == null) {
      throw new IOException("This server has no disk.");
    }
    if (!swept && Files.isDirectory(DISK_FILES)) {
      sweep(DISK_FILES);
    }
    swept = true;
    return DISK_FILES;
  }

  /**
   * A write that died with its driver leaves finished tasks' files, which the next write there would commit.
   */
  private static void sweep(Path folder) throws IOException {
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder, Files::isDirectory)) {
      for (Path child : children) {
        String name = child.getFileName().toString();
        boolean uncommitted = name.equals("_temporary") && Files.isDirectory(child.resolve("0"));
        if (uncommitted) {
          Overwrites.markUnfinished(folder);
        }
        if (uncommitted || name.startsWith(".spark-staging-") || name.startsWith(".hive-staging_")
            || name.startsWith(".spark-on-k8s-")) {
          deleteAll(child);
        } else {
          sweep(child);
        }
      }
    }
  }
}
