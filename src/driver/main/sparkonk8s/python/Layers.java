package sparkonk8s.python;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import sparkonk8s.Protocol.Limit;
import sparkonk8s.port.Wire;

/**
 * Unpacks a package or an interpreter. A layer is a zstd-compressed tar archive, and its key is the
 * SHA-256 of that file. Any other key means the old format.
 */
final class Layers {
  private Layers() {}

  /** Closes the stream. The key is verified last, so after a failure the folder must be dropped. */
  static void unpack(InputStream compressed, String key, Path folder) throws IOException {
    MessageDigest digest = Wire.sha256();
    try (compressed;
        InputStream plain =
            new BufferedInputStream(
                new ZstdInputStreamNoFinalizer(new DigestInputStream(compressed, digest)),
                Limit.CHUNK_BYTES)) {
      if (!key.matches("[0-9a-f]{64}")) {
        OldLayers.read(plain, new LayerFolder(folder));
        return;
      }
      readTar(plain, new LayerFolder(folder));
      plain.transferTo(OutputStream.nullOutputStream());
    } catch (InvalidPathException e) {
      throw new IOException("a package's archive has a name that cannot be used here", e);
    }
    if (!HexFormat.of().formatHex(digest.digest()).equals(key)) {
      throw new IOException("a package's archive is damaged: its SHA-256 is not " + key);
    }
  }

  private static void readTar(InputStream plain, LayerFolder folder) throws IOException {
    TarArchiveInputStream tar = new TarArchiveInputStream(plain, "UTF-8");
    for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
      byte kind = entry.getLinkFlag();
      boolean isFile = kind == TarConstants.LF_NORMAL || kind == TarConstants.LF_OLDNORM;
      if (!entry.isCheckSumOK()) {
        throw new IOException("a package's archive is damaged: a header has the wrong checksum");
      } else if (kind == TarConstants.LF_SYMLINK) {
        folder.addLink(entry.getName(), entry.getLinkName());
      } else if (kind == TarConstants.LF_DIR || (isFile && entry.isDirectory())) {
        folder.addFolder(entry.getName());
      } else if (isFile && !entry.isSparse()) {
        folder.addFile(entry.getName(), (entry.getMode() & 0100) != 0, tar, entry.getSize());
      } else {
        throw LayerFolder.refusal(entry.getName(), "is not a file, a folder or a link");
      }
    }
  }
}
