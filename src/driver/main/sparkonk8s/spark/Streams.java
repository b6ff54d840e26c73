package sparkonk8s.spark;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SharedState;

/** The streams of the whole driver. */
public record Streams(SharedState state) {
  public static Streams ofAllSessions(SparkSession any) {
    return new Streams(any.sharedState());
  }

  public boolean anyIsActive() {
    return !state.activeStreamingQueries().isEmpty();
  }
}
