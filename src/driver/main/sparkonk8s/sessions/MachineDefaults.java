package sparkonk8s.sessions;

import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Base64;
import org.apache.spark.connect.proto.ExecutePlanRequest;
import org.apache.spark.connect.proto.PythonUDF;
import org.sparkproject.connect.protobuf.ByteString;
import sparkonk8s.Pod;
import sparkonk8s.Protocol.Variable;
import sparkonk8s.python.TaskSettings;
import sparkonk8s.python.ZoneFile;
import sparkonk8s.spark.CurrentUser;
import sparkonk8s.spark.Settings;

/** Gives a session what a local Spark takes from the machine that it runs on. */
final class MachineDefaults {
  private static final String SESSION_ZONE = "spark.sql.session.timeZone";

  /** Whoever made the server has chosen a zone for its JVM. */
  private static final boolean SERVER_HAS_ZONE =
      Pod.has(Variable.OWN_ZONE)
          || ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
              .anyMatch(option -> option.startsWith("-Duser.timezone="));

  private MachineDefaults() {}

  /**
   * The first of the header's forms that this Java knows, as a local one would fall back. Null for
   * none.
   */
  static ZoneId parseZone(String header) {
    for (String form : header.split(",")) {
      try {
        return ZoneId.of(form, ZoneId.SHORT_IDS);
      } catch (DateTimeException e) {
        // It may be newer than this Java's rules, or in the C library's own notation.
      }
    }
    return null;
  }

  /** At each request, so that the zone also comes back after the session has unset its own. */
  static void applyZone(Settings settings, String header) {
    ZoneId zone = SERVER_HAS_ZONE ? null : parseZone(header);
    if (zone == null) {
      return;
    }
    for (String key : new String[] {TaskSettings.MACHINE_ZONE, SESSION_ZONE}) {
      if (!settings.has(key)) {
        settings.set(key, zone.getId());
      }
    }
  }

  /** For this thread and those that it starts. Without a header it is the pod's user. */
  static void applyUser(String header) {
    CurrentUser.set(
        header == null
            ? null
            : new String(Base64.getDecoder().decode(header), StandardCharsets.UTF_8));
  }

  /**
   * Spark starts the worker of foreachBatch in no pool, so its pickle sets the zone before all
   * else.
   */
  static ExecutePlanRequest withZoneForBatches(ExecutePlanRequest request, Settings settings) {
    PythonUDF function =
        request
            .getPlan()
            .getCommand()
            .getWriteStreamOperationStart()
            .getForeachBatch()
            .getPythonFunction();
    if (function.getCommand().isEmpty() || !settings.has(TaskSettings.MACHINE_ZONE)) {
      return request;
    }
    String source =
        "import os, time; os.environ['TZ'] = '"
            + ZoneFile.in(Pod.SCRATCH, ZoneId.of(settings.get(TaskSettings.MACHINE_ZONE)))
            + "'; time.tzset()";
    ByteString callAndDropResult =
        ByteString.copyFromUtf8("cbuiltins\nexec\n(V" + source + "\n}tR0");
    ExecutePlanRequest.Builder changed = request.toBuilder();
    changed
        .getPlanBuilder()
        .getCommandBuilder()
        .getWriteStreamOperationStartBuilder()
        .getForeachBatchBuilder()
        .getPythonFunctionBuilder()
        .setCommand(callAndDropResult.concat(function.getCommand()));
    return changed.build();
  }
}
