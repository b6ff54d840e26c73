package sparkonk8s;

import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sparkonk8s.spark.Linkage;
import sparkonk8s.spark.Release;

/** Which capabilities work on this Spark, and what the others lack. */
public final class Capabilities {
  private static CompletableFuture<Capabilities> ofThisServer;

  private final Set<Capability> working = EnumSet.noneOf(Capability.class);
  private final Map<Capability, String> lacking = new EnumMap<>(Capability.class);

  Capabilities(Collection<Capability> wanted, Linkage linkage) {
    for (Capability capability : wanted) {
      List<String> missing = linkage.missingFor(capability.classes);
      if (missing.isEmpty()) {
        working.add(capability);
      } else {
        lacking.put(
            capability,
            Protocol.Sign.CAPABILITY_MISSING
                + " "
                + capability.description
                + ": "
                + String.join(", ", missing));
      }
    }
  }

  /**
   * With a Spark's jars on the class path, it prints what that Spark lacks. It needs no cluster.
   */
  public static void main(String[] arguments) {
    Capabilities all = new Capabilities(EnumSet.allOf(Capability.class), new Linkage());
    all.lacking.values().forEach(System.out::println);
    System.out.println(
        all.working.size() + " of " + Capability.values().length + " capabilities work");
    System.exit(all.lacking.isEmpty() ? 0 : 1);
  }

  /** The first call starts the check, on a thread of its own. A vital gap ends the driver. */
  public static synchronized CompletableFuture<Capabilities> ofThisServer() {
    if (ofThisServer == null) {
      ofThisServer =
          CompletableFuture.supplyAsync(
              Capabilities::check, work -> Chores.inBackground("check this Spark", work));
    }
    return ofThisServer;
  }

  private static Capabilities check() {
    Capabilities found =
        new Capabilities(
            Stream.of(Capability.values()).filter(Capability::isWanted).toList(), new Linkage());
    if (!found.vitalGaps().isEmpty()) {
      Log.haltDriver(found.vitalGaps());
    }
    return found;
  }

  boolean work(Capability capability) {
    return working.contains(capability);
  }

  /** Why the server must not start; empty if it may. */
  String vitalGaps() {
    return lacking.keySet().stream()
        .filter(Capability::isVital)
        .map(lacking::get)
        .collect(Collectors.joining("; "));
  }

  String words() {
    return working.stream().map(Capability::word).collect(Collectors.joining(" "));
  }

  List<String> warnings(Release release) {
    List<String> warnings = new ArrayList<>();
    lacking.values().forEach(gap -> warnings.add("capability_missing " + gap));
    if (!release.isTested()) {
      warnings.add(
          "spark_untested Spark "
              + release
              + " is newer than "
              + Release.NEWEST_TESTED
              + ", the latest that this release of spark-on-k8s was tested with");
    }
    return warnings;
  }
}
