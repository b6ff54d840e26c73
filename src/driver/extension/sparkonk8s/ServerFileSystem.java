package sparkonk8s;

import java.io.BufferedOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/**
 * disk:/ and scratch:/ for Hadoop. They name no host, so a table's location outlasts the driver's address.
 */
public final class ServerFileSystem extends FileSystem {
  /** Hadoop's second kind of file system, which stream checkpoints and Delta's log use. */
  public static final class ForFileContext extends DelegateToFileSystem {
    public ForFileContext(URI uri, Configuration settings) throws IOException, URISyntaxException {
      super(uri, new ServerFileSystem(), settings, uri.getScheme(), false);
    }
  }

  private static final long BLOCK_BYTES = 128 << 20;

  private String scheme;

  @Override
  public void initialize(URI uri, Configuration settings) throws IOException {
    if (uri.getAuthority() != null) {
      throw new IOException(
          uri + " has a host; write it with one slash, as " + uri.getScheme() + ":/" + uri.getAuthority());
    }
    scheme = uri.getScheme().toLowerCase(Locale.ROOT);
    super.initialize(uri, settings);
    setConf(settings);
  }

  @Override
  public String getScheme() {
    return scheme;
  }

  @Override
  public URI getUri() {
    return URI.create(scheme + ":///");
  }

  @Override
  public long getDefaultBlockSize(Path path) {
    return BLOCK_BYTES;
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path(scheme, null, "/");
  }

  @Override
  public void setWorkingDirectory(Path path) {}

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return StorageClient.ask(Wire.Request.STAT, location(path), wire -> readEntries(wire, path)).get(0);
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    List<FileStatus> entries = StorageClient.ask(Wire.Request.LIST, location(path), wire -> {
      wire.out.writeBoolean(false);
      return readEntries(wire, path);
    });
    return entries.subList(entries.get(0).isDirectory() ? 1 : 0, entries.size()).toArray(new FileStatus[0]);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    FileStatus status = getFileStatus(path);
    if (status.isDirectory()) {
      throw new FileNotFoundException(location(path) + " is a folder");
    }
    return new FSDataInputStream(new StorageStreams.Input(location(path), status.getLen(), statistics));
  }

  @Override
  public FSDataOutputStream create(Path path, FsPermission permission, boolean overwrite, int bufferSize,
      short replication, long blockSize, Progressable progress) throws IOException {
    return output(path, overwrite ? Wire.WriteMode.REPLACE : Wire.WriteMode.NEW, 0);
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) throws IOException {
    return output(path, Wire.WriteMode.CONTINUE, getFileStatus(path).getLen());
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    return StorageClient.ask(Wire.Request.MAKE_FOLDERS, location(path), wire -> succeeded(wire, path));
  }

  /** As in HDFS, a source goes into a folder that exists, and replaces nothing. */
  @Override
  public boolean rename(Path from, Path to) throws IOException {
    String source = location(from);
    return source.equals(location(to)) || move(from, location(to))
        || isFolder(to) && move(from, location(to) + source.substring(source.lastIndexOf('/')));
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    if (recursive && Overwrites.setAside(location(path))) {
      return true;
    }
    try {
      return StorageClient.ask(Wire.Request.DELETE, location(path), wire -> {
        wire.out.writeBoolean(recursive);
        return succeeded(wire, path);
      });
    } catch (FileNotFoundException e) {
      return false;
    }
  }

  private boolean move(Path from, String to) throws IOException {
    try {
      return StorageClient.ask(Wire.Request.RENAME, location(from), wire -> {
        wire.writeText(to);
        wire.out.writeBoolean(false);
        return succeeded(wire, from);
      });
    } catch (FileNotFoundException | FileAlreadyExistsException e) {
      return false;
    }
  }

  private boolean isFolder(Path path) throws IOException {
    try {
      return getFileStatus(path).isDirectory();
    } catch (FileNotFoundException e) {
      return false;
    }
  }

  private FSDataOutputStream output(Path path, Wire.WriteMode mode, long position) throws IOException {
    StorageStreams.Output stream = new StorageStreams.Output(location(path), mode, position);
    return new FSDataOutputStream(new BufferedOutputStream(stream, 1 << 16), statistics, position);
  }

  private boolean succeeded(Wire wire, Path path) throws IOException {
    StorageClient.expectSuccess(wire, location(path));
    return true;
  }

  private List<FileStatus> readEntries(Wire wire, Path path) throws IOException {
    StorageClient.expectSuccess(wire, location(path));
    List<FileStatus> entries = new ArrayList<>();
    while (wire.in.readBoolean()) {
      Path each = new Path(scheme, null, absolute(path) + "/" + wire.readText());
      boolean isFolder = wire.in.readBoolean();
      entries.add(new FileStatus(wire.in.readLong(), isFolder, 1, BLOCK_BYTES, wire.in.readLong(), each));
    }
    return entries;
  }

  private String location(Path path) {
    return scheme + ":" + absolute(path);
  }

  private static String absolute(Path path) {
    String text = path.toUri().getPath();
    return text.startsWith("/") ? text : "/" + text;
  }
}
