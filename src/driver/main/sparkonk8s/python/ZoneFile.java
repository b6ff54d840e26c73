package sparkonk8s.python;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.stream.Stream;

/**
 * A time zone for the C library, in the format of RFC 8536. Given a name, that library silently
 * takes UTC in an image without zone files. These come from Java's rules, which Spark computes
 * with.
 */
public final class ZoneFile {
  /** The format's rule for later years cannot express all of Java's. */
  private static final Instant END = Instant.parse("2500-01-01T00:00:00Z");

  private record Kind(int offsetSeconds, boolean isSummer) {
    static Kind at(Instant time, ZoneRules rules) {
      return new Kind(rules.getOffset(time).getTotalSeconds(), rules.isDaylightSavings(time));
    }
  }

  private ZoneFile() {}

  /** The value for TZ. Libraries read the zone's name from the path. */
  public static synchronized Path in(Path folder, ZoneId zone) {
    Path file = folder.resolve("zoneinfo").resolve(zone.getId());
    try {
      if (!Files.exists(file)) {
        Files.createDirectories(file.getParent());
        Files.move(Files.write(folder.resolve("zoneinfo.draft"), bytesOf(zone)), file);
      }
      return file;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static byte[] bytesOf(ZoneId zone) throws IOException {
    ZoneRules rules = zone.getRules();
    List<Instant> changes =
        Stream.iterate(
                rules.nextTransition(Instant.MIN),
                change -> change != null && change.getInstant().isBefore(END),
                change -> rules.nextTransition(change.getInstant()))
            .map(ZoneOffsetTransition::getInstant)
            .toList();
    // The first is also for all time before the first change.
    List<Kind> kinds =
        Stream.concat(Stream.of(Instant.MIN), changes.stream())
            .map(time -> Kind.at(time, rules))
            .distinct()
            .toList();
    TimeZone named = TimeZone.getTimeZone(zone);
    String winter = named.getDisplayName(false, TimeZone.SHORT, Locale.US) + "\0";
    String names = winter + named.getDisplayName(true, TimeZone.SHORT, Locale.US) + "\0";

    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    // Readers skip the block with 32-bit times, so it is the smallest allowed.
    writeHeader(out, 0, 1, 1);
    out.write(new byte[7]);
    writeHeader(out, changes.size(), kinds.size(), names.length());
    for (Instant change : changes) {
      out.writeLong(change.getEpochSecond());
    }
    for (Instant change : changes) {
      out.writeByte(kinds.indexOf(Kind.at(change, rules)));
    }
    for (Kind kind : kinds) {
      out.writeInt(kind.offsetSeconds);
      out.writeBoolean(kind.isSummer);
      out.writeByte(kind.isSummer ? winter.length() : 0);
    }
    out.writeBytes(names + "\n\n");
    return bytes.toByteArray();
  }

  private static void writeHeader(DataOutputStream out, int changes, int kinds, int nameBytes)
      throws IOException {
    out.writeBytes("TZif2");
    out.write(new byte[15 + 3 * 4]); // reserved, and three counts that are zero
    out.writeInt(changes);
    out.writeInt(kinds);
    out.writeInt(nameBytes);
  }
}
