package sparkonk8s;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Answers one authenticated caller's requests for files, in their order. */
final class StorageService {
  private interface Step {
    void run() throws IOException;
  }

  private final Wire wire;
  private final byte[] chunk = new byte[Wire.CHUNK_BYTES];

  StorageService(Wire wire) {
    this.wire = wire;
  }

  /** It first says which paths are not the notebook's, for clients that must tell. */
  void run() throws IOException {
    wire.out.writeBoolean(Store.DISK != null);
    wire.out.writeBoolean(!Destinations.LOCAL_WRITES_ALLOWED && Spark.defaultFileSystemIsLocal());
    wire.writeText(Destinations.SHARED_PATHS);
    while (true) {
      if (wire.in.available() == 0) {
        wire.out.flush();
      }
      Wire.Request request = Wire.Request.values()[wire.in.readUnsignedByte()];
      String location = wire.readText();
      switch (request) {
        case STAT -> describe(location, 0);
        case LIST -> describe(location, wire.in.readBoolean() ? Integer.MAX_VALUE : 1);
        case READ -> read(location, wire.in.readLong(), wire.in.readInt());
        case WRITE -> write(location, Wire.WriteMode.values()[wire.in.readByte()], wire.in.readLong(), wire.in.readLong());
        case MAKE_FOLDERS -> answer(attempt(() -> Files.createDirectories(Store.locate(location))));
        case RENAME -> rename(location, wire.readText(), wire.in.readBoolean());
        case DELETE -> delete(location, wire.in.readBoolean());
        case LINK -> link(location, wire.readText(), wire.in.readLong());
        case SCALE -> scale(location);
        case DESCRIBE_PYTHON -> describePython(location);
        case OFFER_PYTHON -> PythonOffers.serve(wire, location);
        default -> throw new IOException("unknown request");
      }
    }
  }

  private void scale(String lines) throws IOException {
    RuntimeException failure = null;
    try {
      Scaling.apply(lines.lines().map(line -> line.split("=", 2)).collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
    } catch (RuntimeException e) {
      failure = e;
    }
    answer(failure);
  }

  /** With no processors, it says that the server keeps to the image's Python. */
  private void describePython(String source) throws IOException {
    byte[] answer = ImagePython.run(source);
    wire.writeText(PythonChoice.ENABLED ? String.join(" ", ImagePython.MACHINES) : "");
          wire.out.writeInt(answer.length);
          wire.out.write(answer);
      }

      /** The entry itself has the empty name, and comes first. */
      private void describe(String location, int depth) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream entries = new DataOutputStream(bytes);
        if (answer(attempt(() -> addEntries(Store.locate(location), "", depth, entries)))) {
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
            addEntries(child, (name.isEmpty() ? "" : name + "/") + child.getFileName(), depth - 1, entries);
          } catch (NoSuchFileException e) {
            // It was deleted meanwhile.
          }
        }
      }

      private void read(String location, long position, int most) throws IOException {
        ByteBuffer buffer = ByteBuffer.wrap(chunk, 0, Math.min(most, chunk.length));
        boolean done = answer(attempt(() -> {
          try (FileChannel file = FileChannel.open(Store.locate(location))) {
            file.read(buffer, position);
          }
        }));
        if (done) {
          wire.out.writeInt(buffer.position());
          wire.out.write(chunk, 0, buffer.position());
        }
      }

      /**
       * It answers twice: for the opening, and after the empty chunk that ends the data, which is read in
       * any case.
       */
      private void write(String location, Wire.WriteMode mode, long position, long modified)
          throws IOException {
        Path[] path = new Path[1];
        FileChannel[] file = new FileChannel[1];
        Exception failure = attempt(() -> {
          path[0] = Store.locate(location);
          Store.requireRoom(path[0]);
          Files.createDirectories(path[0].getParent());
          if (mode == Wire.WriteMode.REPLACE && Files.isRegularFile(path[0])) {
            Files.delete(path[0]); // It may have a second name.
          }
          file[0] = FileChannel.open(path[0], WRITE, mode == Wire.WriteMode.CONTINUE ? CREATE : CREATE_NEW);
          if (file[0].size() < position) {
            throw new IOException("part of the file has vanished");
          }
          file[0].truncate(position).position(position);
        });
        try (FileChannel opened = file[0]) {
          answer(failure);
          if (wire.in.available() == 0) {
            wire.out.flush();
          }
          for (int length = wire.in.readInt(); length > 0; length = wire.in.readInt()) {
            wire.in.readFully(chunk, 0, length);
            ByteBuffer data = ByteBuffer.wrap(chunk, 0, length);
            failure = failure != null ? failure : attempt(() -> {
              Store.requireRoom(path[0]);
              Store.countDownload(location, data.remaining());
              while (data.hasRemaining()) {
                opened.write(data);
              }
            });
          }
          answer(failure != null ? failure : attempt(() -> {
            if (Store.isOnDisk(path[0])) {
              opened.force(false);
            }
            if (modified > 0) {
              Files.setLastModifiedTime(path[0], FileTime.fromMillis(modified));
            }
          }));
        }
      }

      private void rename(String from, String to, boolean replaceFile) throws IOException {
        answer(attempt(() -> Store.rename(Store.locate(from), Store.locate(to), replaceFile)));
      }

      private void delete(String location, boolean recursive) throws IOException {
        answer(attempt(() -> {
          Path path = Store.locate(location);
          if (recursive && Files.exists(path)) {
            Store.deleteAll(path);
          } else {
            Files.delete(path);
          }
        }));
      }

      /**
       * Two names of one file share its time of change, by which a read can filter. So another time takes a
       * copy.
       */
      private void link(String existing, String name, long modified) throws IOException {
        answer(attempt(() -> {
          Path link = Store.locate(name);
          Files.createDirectories(link.getParent());
          Path original = Store.locate(existing);
          if (Files.getLastModifiedTime(original).toMillis() == modified) {
            Files.createLink(link, original);
          } else {
            Files.setLastModifiedTime(Files.copy(original, link), FileTime.fromMillis(modified));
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

      private boolean answer(Exception failure) throws IOException {
        Wire.Status status = failure == null                ? Wire.Status.OK
            : failure instanceof NoSuchFileException        ? Wire.Status.NOT_FOUND
            : failure instanceof FileAlreadyExistsException ? Wire.Status.EXISTS
                                                            : Wire.Status.FAILED;
        wire.out.writeByte(status.ordinal());
        if (status == Wire.Status.FAILED) {
          // Such a message would name the pod's own path.
          String reason =
              failure instanceof FileSystemException known ? known.getReason() : failure.getMessage();
          wire.writeText(reason != null ? reason : failure.getClass().getSimpleName());
        }
        return failure == null;
      }
    }
