package sparkonk8s.python;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** The layers of older clients and disks. environment/old_format.h describes them. */
final class OldLayers {
  private static final int LONGEST_NAME = 4096;

  private OldLayers() {}

  static void read(InputStream plain, LayerFolder folder) throws IOException {
    DataInputStream in = new DataInputStream(plain);
    for (int kind = in.read(); kind >= 0; kind = in.read()) {
      switch (kind) {
        case 'l' -> folder.addLink(name(in), name(in));
        case 'f', 'x' -> folder.addFile(name(in), kind == 'x', in, length(in, Long.MAX_VALUE));
        default ->
            throw new IOException(
                "a package's archive is damaged: a member is not a file or a link");
      }
    }
  }

  private static long length(DataInputStream in, long most) throws IOException {
    long length = in.readLong();
    if (length < 0 || length > most) {
      throw new IOException("a package's archive is damaged: a length is out of range");
    }
    return length;
  }

  private static String name(DataInputStream in) throws IOException {
    byte[] bytes = new byte[(int) length(in, LONGEST_NAME)];
    in.readFully(bytes);
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
