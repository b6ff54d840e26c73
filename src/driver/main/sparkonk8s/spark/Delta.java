package sparkonk8s.spark;

import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Delta's classes. They come with a package, long after the start, so each is bound when it is met.
 * One that has changed is a LinkageError then, for which the guard refuses the write.
 */
public final class Delta {
  private Delta() {}

  public static boolean owns(Object object) {
    String name = object.getClass().getName();
    return name.startsWith("org.apache.spark.sql.delta.") || name.startsWith("io.delta.");
  }

  public static boolean isWritingCommand(LogicalPlan node) {
    return owns(node) && node.getClass().getSimpleName().matches("(?!Describe|Show).*Command");
  }

  /** The folder of the table that a sink, or a field of a command, stands for; else null. */
  public static Path folderOf(Object part) {
    Class<?> type = part.getClass();
    return switch (owns(part) ? type.getSimpleName() : "") {
      case "DeltaLog" -> Bind.<Path>accessor(type, Path.class, "dataPath").on(part);
      case "TahoeLogFileIndex", "DeltaTableV2" ->
          Bind.<Path>accessor(type, Path.class, "path").on(part);
      case "DeltaSink" -> Bind.<Object, Path>fieldOf(type, Path.class, "path").of(part);
      default -> null;
    };
  }
}
