package sparkonk8s.storage;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Stream;
import sparkonk8s.Protocol.Limit;
import sparkonk8s.Protocol.Request;
import sparkonk8s.Protocol.WriteMode;
import sparkonk8s.port.Wire;

/** Answers one caller's requests for files. */
public final class StorageService {
  private interface Step {
    void run() throws IOException;
  }

  private final Wire wire;
  private final Store store;
  private final byte[] chunk = new byte[Limit.CHUNK_BYTES];

  public StorageService(Wire wire, Store store) {
    this.wire = wire;
    this.store = store;
  }

  /** Reads the request's fields, and answers. False if it is no request for files. */
  public boolean serve(Request request, String location) throws IOException {
    switch (request) {
      case STAT -> describe(location, 0);
      case LIST -> describe(location, wire.in.readBoolean() ? Integer.MAX_VALUE : 1);
      case READ -> read(location, wire.in.readLong(), wire.in.readInt());
      case WRITE ->
          write(location, wire.read(WriteMode.class), wire.in.readLong(), wire.in.readLong());
      case MAKE_FOLDERS -> wire.answer(attempt(() -> makeFolders(store.locate(location))));
      case RENAME -> rename(location, wire.readText(), wire.in.readBoolean());
      case REMOVE -> delete(location, wire.in.readBoolean());
      case LINK -> link(location, wire.readText(), wire.in.readLong());
      default -> {
        return false;
      }
    }
    return true;
  }

  /** The entry itself has the empty name, and comes first. */
  private void describe(String location, int depth) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream entries = new DataOutputStream(bytes);
    if (wire.answer(attempt(() -> addEntries(store.locate(location), "", depth, entries)))) {
      bytes.writeTo(wire.out);
      wire.out.writeBoolean(false);
    }
  }

  private static void addEntries(Path path, String name, int depth, DataOutputStream entries)
      throws IOException {
    if (!Files.exists(path)) {
      throw new NoSuchFileException(""); // Also where a file stands in place of one of its folders.
    }
    BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
    byte[] text = name.getBytes(StandardCharsets.UTF_8);
    entries.writeBoolean(true);
    entries.writeInt(text.length);
    entries.write(text);
    entries.writeBoolean(attributes.isDirectory());
    entries.writeLong(attributes.isDirectory() ? 0 : attributes.size());
    entries.writeLong(attributes.lastModifiedTime().toMillis());
    if (depth == 0 || !attributes.isDirectory()) {
      return;
    }
    List<Path> children;
    try (Stream<Path> listing = Files.list(path)) {
      children = listing.sorted().toList();
    }
    for (Path child : children) {
      try {
        addEntries(
            child, (name.isEmpty() ? "" : name + "/") + child.getFileName(), depth - 1, entries);
      } catch (NoSuchFileException e) {
        // It was deleted meanwhile.
      }
    }
  }

  private void read(String location, long position, int most) throws IOException {
    ByteBuffer buffer = ByteBuffer.wrap(chunk, 0, Math.min(most, chunk.length));
    boolean done =
        wire.answer(
            attempt(
                () -> {
                  try (FileChannel file = FileChannel.open(store.locate(location))) {
                    file.read(buffer, position);
                  }
                }));
    if (done) {
      wire.out.writeInt(buffer.position());
      wire.out.write(chunk, 0, buffer.position());
    }
  }

  /**
   * It answers twice: for the opening, and after the empty chunk that ends the data, which is read
   * in any case.
   */
  private void write(String location, WriteMode mode, long position, long modified)
      throws IOException {
    Path[] path = new Path[1];
    FileChannel[] file = new FileChannel[1];
    Exception failure =
        attempt(
            () -> {
              path[0] = store.locate(location);
              store.requireRoom(path[0]);
              makeFolders(path[0].getParent());
              if (mode == WriteMode.REPLACE && Files.isRegularFile(path[0])) {
                Files.delete(path[0]); // It may have a second name.
              }
              file[0] =
                  FileChannel.open(path[0], WRITE, mode == WriteMode.RESUME ? CREATE : CREATE_NEW);
              if (file[0].size() < position) {
                throw new IOException("part of the file has vanished");
              }
              file[0].truncate(position).position(position);
            });
    try (FileChannel opened = file[0]) {
      wire.answer(failure);
      if (wire.in.available() == 0) {
        wire.out.flush();
      }
      for (int length = wire.in.readInt(); length > 0; length = wire.in.readInt()) {
        wire.in.readFully(chunk, 0, length);
        ByteBuffer data = ByteBuffer.wrap(chunk, 0, length);
        failure =
            failure != null
                ? failure
                : attempt(
                    () -> {
                      store.requireRoom(path[0]);
                      store.countDownload(location, data.remaining());
                      while (data.hasRemaining()) {
                        opened.write(data);
                      }
                    });
      }
      wire.answer(
          failure != null
              ? failure
              : attempt(
                  () -> {
                    if (store.isOnDisk(path[0])) {
                      opened.force(false);
                    }
                    if (modified > 0) {
                      Files.setLastModifiedTime(path[0], FileTime.fromMillis(modified));
                    }
                  }));
    }
  }

  /** A file in the way "exists", however far up it is. */
  private static void makeFolders(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      makeFolders(folder.getParent());
      Files.createDirectories(folder);
    }
  }

  private void rename(String from, String to, boolean replaceFile) throws IOException {
    wire.answer(attempt(() -> store.rename(store.locate(from), store.locate(to), replaceFile)));
  }

  private void delete(String location, boolean recursive) throws IOException {
    wire.answer(
        attempt(
            () -> {
              Path path = store.locate(location);
              if (recursive && Files.exists(path)) {
                Store.deleteAll(path);
              } else {
                Files.delete(path);
              }
            }));
  }

  /**
   * Two names of one file share its time of change, by which a read can filter. So another time
   * takes a copy.
   */
  private void link(String existing, String name, long modified) throws IOException {
    wire.answer(
        attempt(
            () -> {
              Path link = store.locate(name);
              Files.createDirectories(link.getParent());
              Path original = store.locate(existing);
              if (Files.getLastModifiedTime(original).toMillis() == modified) {
                Files.createLink(link, original);
              } else {
                Files.setLastModifiedTime(
                    Files.copy(original, link), FileTime.fromMillis(modified));
              }
            }));
  }

  /** Gives the failure of a step that does not touch the connection, or null. */
  private static Exception attempt(Step step) {
    try {
      step.run();
      return null;
    } catch (IOException | InvalidPathException e) {
      return e;
    }
  }
}
