package sparkonk8s.spark;

import org.apache.spark.internal.io.FileCommitProtocol;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/** Why this thread is deleting files. Only its stack tells. */
public final class Committing {
  private static final String OVERWRITE =
      Bind.frame(InsertIntoHadoopFsRelationCommand.class, "deleteMatchingPartitions");
  private static final String ABORT = Bind.frame(FileCommitProtocol.class, "abortJob");

  private Committing() {}

  public static boolean isClearingForOverwrite() {
    return Bind.isCalledBy(Integer.MAX_VALUE, OVERWRITE);
  }

  public static boolean isAborting() {
    return Bind.isCalledBy(Integer.MAX_VALUE, ABORT);
  }
}
