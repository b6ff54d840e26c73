package sparkonk8s.python;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import sparkonk8s.Protocol.Limit;

/** Unpacks a package or an interpreter. environment/layer.h describes the format. */
final class Layers {
  private Layers() {}

  static void unpack(InputStream compressed, String key, Path folder) throws IOException {
    byte[] chunk = new byte[Limit.CHUNK_BYTES];
    try (DataInputStream in =
        new DataInputStream(
            new BufferedInputStream(new ZstdInputStreamNoFinalizer(compressed), chunk.length))) {
      for (int kind = in.read(); kind >= 0; kind = in.read()) {
        Path path =
            folder.resolve(new String(in.readNBytes((int) in.readLong()), StandardCharsets.UTF_8));
        long size = in.readLong();
        if (!Files.isDirectory(path.getParent())) {
          Files.createDirectories(path.getParent());
        }
        if (kind == 'l') {
          Files.createSymbolicLink(
              path, Path.of(new String(in.readNBytes((int) size), StandardCharsets.UTF_8)));
          continue;
        }
        try (OutputStream file = Files.newOutputStream(path)) {
          for (; size > 0; size -= chunk.length) {
            int count = (int) Math.min(size, chunk.length);
            in.readFully(chunk, 0, count);
            file.write(chunk, 0, count);
          }
        }
        if (kind == 'x') {
          path.toFile().setExecutable(true);
        }
      }
    }
  }
}
