package sparkonk8s.guard;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Function1;
import scala.runtime.BoxedUnit;
import sparkonk8s.Pod;
import sparkonk8s.Refusal;
import sparkonk8s.Server;
import sparkonk8s.spark.Delta;
import sparkonk8s.spark.Release;

/**
 * An analyzer check that finds where a plan would write. Spark runs it before the plan, and again
 * for each command that another command issues, so a refusal comes before any data is written.
 */
public final class WriteGuard implements Function1<LogicalPlan, BoxedUnit> {
  /** What to check of one kind of plan. */
  record Check<T>(Class<T> kind, BiConsumer<Locations, T> check) {
    void run(Locations locations, LogicalPlan node) {
      check.accept(locations, kind.cast(node));
    }
  }

  private static final List<Check<?>> CHECKS = new ArrayList<>();

  static {
    CHECKS.addAll(CatalogWrites.CHECKS);
    CHECKS.addAll(ConnectorWrites.CHECKS);
    CHECKS.addAll(Release.hasHive() ? HiveWrites.CHECKS : List.of());
  }

  private final Locations locations;

  public WriteGuard(SparkSession session, Server server) {
    locations = new Locations(session, server);
  }

  public static boolean checks(Class<?> kind) {
    return CHECKS.stream().anyMatch(check -> check.kind.isAssignableFrom(kind));
  }

  @Override
  public BoxedUnit apply(LogicalPlan plan) {
    plan.foreach(this::check);
    return BoxedUnit.UNIT;
  }

  private BoxedUnit check(LogicalPlan node) {
    try {
      for (Check<?> check : CHECKS) {
        if (check.kind.isInstance(node)) {
          check.run(locations, node);
          return BoxedUnit.UNIT;
        }
      }
      if (Delta.isWritingCommand(node)) {
        ConnectorWrites.deltaCommand(locations, node);
      }
    } catch (IncompatibleClassChangeError e) { // in a connector, since Spark itself was checked
      if (!Pod.ALLOWS_LOCAL_WRITES) {
        throw new Refusal(
            "Cannot tell whether this write goes to a path that is local to each pod: spark-on-k8s"
                + " does not know this connector's version ("
                + e.getMessage()
                + "). To write unchecked, create a server that allows local writes.");
      }
    }
    return BoxedUnit.UNIT;
  }
}
