package sparkonk8s.spark;

/** The listener that writes the driver's event log. */
public final class EventLog {
  private EventLog() {}

  public static void stop(Context context) {
    context.spark.removeSparkListener(context.spark.eventLogger().get());
  }
}
