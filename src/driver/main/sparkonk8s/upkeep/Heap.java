package sparkonk8s.upkeep;

/** The driver's heap. */
public final class Heap {
  private Heap() {}

  /** The part that is in use, garbage included. */
  public static double share() {
    Runtime runtime = Runtime.getRuntime();
    return (double) (runtime.totalMemory() - runtime.freeMemory()) / runtime.maxMemory();
  }
}
