package sparkonk8s;

import static sparkonk8s.Reflect.call;
import static sparkonk8s.Reflect.field;
import static sparkonk8s.Reflect.get;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Changes the number of executors of a running driver. Spark's dynamic allocation does the work, with equal
 * bounds for a fixed number. Spark itself reads those bounds only once, and never drains a busy executor.
 */
final class Scaling {
  private static final String PREFIX = "spark.dynamicAllocation.";
  private static final int USUAL_PROFILE = 0;
  private static final Set<Object> draining = new HashSet<>();
  private static Object manager;
  private static int most = Integer.MAX_VALUE;
  /** All executors are to go, once the work that is running has ended. */
  private static boolean emptying;

  private Scaling() {}

  /**
   * `settings` are those of dynamic allocation. Without an initial number, the present one stays if it can.
   */
  static synchronized void apply(Map<String, String> settings) {
    int least = Integer.parseInt(settings.get(PREFIX + "minExecutors"));
    most = Integer.parseInt(settings.get(PREFIX + "maxExecutors"));
    String initial = settings.get(PREFIX + "initialExecutors");
    emptying = "0".equals(initial);
    int target =
        Math.max(least, Math.min(initial == null ? executors().size() : Integer.parseInt(initial), most));
    manager = manager != null ? manager : Reflect.orNull(get(Spark.context(), "executorAllocationManager"));
    boolean postponed = emptying && !isIdle();
    if (manager == null) {
      manager = startManager(settings, postponed ? Math.max(1, executors().size()) : target);
    }
    synchronized (manager) {
      Reflect.setField(manager, "minNumExecutors", least);
      Reflect.setField(manager, "maxNumExecutors", most);
      if (!postponed) {
        aimAt(target);
      }
    }
  }

  private static void aimAt(int target) {
    synchronized (manager) {
      call(field(manager, "numExecutorsTargetPerResourceProfileId"), "update", USUAL_PROFILE, target);
      call(Spark.context(), "requestTotalExecutors", target, 0,
          get(Reflect.singleton("scala.collection.immutable.Map"), "empty"));
    }
  }

  /** Idle ones go first. A busy one gets no new task, and goes when its own have ended. */
  static synchronized void removeSurplus() {
    if (manager == null) {
      return;
    }
    Object backend = get(Spark.context(), "schedulerBackend");
    Object withoutOffers = field(backend, "executorsPendingDecommission");
    boolean emptyNow = emptying && isIdle();
    if (emptyNow) {
      emptying = false;
      aimAt(0);
    }
    List<Object> executors = executors();
    executors.sort(Comparator.comparing(Scaling::isBusy).thenComparing(id -> !draining.contains(id)));
    List<Object> surplus =
        executors.subList(0, emptyNow ? executors.size() : Math.max(0, executors.size() - most));
    synchronized (backend) {
      draining.forEach(id -> call(withoutOffers, "remove", id));
      draining.clear();
      for (Object id : surplus) {
        draining.add(id);
        call(withoutOffers, "update", id,
            Reflect.make("org.apache.spark.scheduler.ExecutorDecommissionInfo", "scaled down",
                Reflect.singleton("scala.None")));
      }
    }
    for (Object id : surplus) {
      if (!isBusy(id)) {
        call(backend, "killExecutors",
            call(Reflect.singleton("scala.collection.immutable.Nil"), "prepended", id), false, false, false);
      }
    }
  }

  private static Object startManager(Map<String, String> settings, int target) {
    Object context = Spark.context();
    Object conf = get(context, "getConf");
    settings.forEach((key, value) -> call(conf, "set", key, value));
    call(conf, "set", "spark.executor.instances", String.valueOf(target));
    call(conf, "set", PREFIX + "initialExecutors", String.valueOf(target));
    Object made = Reflect.make("org.apache.spark.ExecutorAllocationManager", get(context, "schedulerBackend"),
        get(context, "listenerBus"), conf, get(context, "cleaner"),
        Reflect.make("org.apache.spark.util.SystemClock"), get(context, "resourceProfileManager"), false);
    call(made, "start");
    // It learns of executors as they register, and so would never find these idle.
    for (Object id : executors()) {
      call(call(get(made, "executorMonitor"), "ensureExecutorIsTracked", id, USUAL_PROFILE),
          "updateRunningTasks", 0);
    }
    return made;
  }

  /** Without those that have been told to go. */
  private static List<Object> executors() {
    Object backend = get(Spark.context(), "schedulerBackend");
    List<Object> ids = new ArrayList<>(Reflect.elements(get(backend, "getExecutorIds")));
    synchronized (backend) {
      ids.removeIf(id -> (boolean) call(field(backend, "executorsPendingToRemove"), "contains", id));
    }
    return ids;
  }

  private static boolean isBusy(Object id) {
    return (boolean) call(get(Spark.context(), "taskScheduler"), "isExecutorBusy", id);
  }

  private static boolean isIdle() {
    return ((int[]) get(Spark.context(), "statusTracker", "getActiveJobIds")).length == 0;
  }
}
