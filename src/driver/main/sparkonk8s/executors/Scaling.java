package sparkonk8s.executors;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import sparkonk8s.spark.Context;
import sparkonk8s.spark.Executors;

/**
 * Changes the number of executors of a running driver. Spark's dynamic allocation does the work,
 * with equal bounds for a fixed number. Spark itself never drains a busy executor.
 */
public final class Scaling {
  private static final String PREFIX = "spark.dynamicAllocation.";

  private final Context context;
  private final Executors executors;
  private List<String> draining = List.of();

  /** Null until the server has been scaled. */
  private Integer most;

  /** All executors are to go, once the work that is running has ended. */
  private boolean emptying;

  public Scaling(Context context) {
    this.context = context;
    executors = new Executors(context);
  }

  /**
   * `settings` are those of dynamic allocation. Without an initial number, the present one stays if
   * it can.
   */
  public synchronized void apply(Map<String, String> settings) {
    int least = Integer.parseInt(settings.get(PREFIX + "minExecutors"));
    int bound = Integer.parseInt(settings.get(PREFIX + "maxExecutors"));
    String initial = settings.get(PREFIX + "initialExecutors");
    int present = executors.ids().size();
    int target =
        Math.max(least, Math.min(initial == null ? present : Integer.parseInt(initial), bound));
    boolean postponed = "0".equals(initial) && context.hasJobs();
    executors.allocateDynamically(settings, postponed ? Math.max(1, present) : target);
    most = bound;
    emptying = "0".equals(initial);
    context.set(Barriers.MOST_EXECUTORS, String.valueOf(bound));
    executors.bound(least, bound, postponed ? null : target);
  }

  /** Idle ones go first. A busy one gets no new task, and goes when its own have ended. */
  public synchronized void removeSurplus() {
    if (most == null) {
      return;
    }
    boolean emptyNow = emptying && !context.hasJobs();
    if (emptyNow) {
      executors.aimAt(0);
      emptying = false;
    }
    List<String> ids = executors.ids();
    List<String> busy = ids.stream().filter(executors::isBusy).toList();
    ids.sort(
        Comparator.comparing((String id) -> busy.contains(id))
            .thenComparing(id -> !draining.contains(id)));
    List<String> surplus = ids.subList(0, emptyNow ? ids.size() : Math.max(0, ids.size() - most));
    executors.drain(draining, surplus);
    draining = surplus;
    for (String id : surplus) {
      if (!executors.isBusy(id)) {
        executors.kill(id);
      }
    }
  }
}
