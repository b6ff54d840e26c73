package sparkonk8s.python;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.SparkSession;
import sparkonk8s.Protocol;
import sparkonk8s.Protocol.Setting;
import sparkonk8s.Refusal;
import sparkonk8s.Server;
import sparkonk8s.spark.PlannersPython;
import sparkonk8s.spark.PlannersPython.Use;
import sparkonk8s.spark.Scala;
import sparkonk8s.spark.Settings;

/**
 * Gives each session's Python workers that session's environment. Executors follow a setting of
 * Spark's. The driver's own workers follow only the planner, which asks whenever it meets Python
 * code. That is also when a plain client's environment is asked for.
 */
public final class PythonChoice {
  private static final String FIRST_PROGRAM = "spark.sparkOnK8s.firstPython";

  private final Server server;
  private final Set<String> readyOnDriver = ConcurrentHashMap.newKeySet();

  private PythonChoice(Server server) {
    this.server = server;
  }

  public static void install(Server server) {
    PlannersPython.choose(new PythonChoice(server)::programFor);
  }

  /** Empty for the image's. */
  private String programFor(Use use) {
    SparkSession session = Scala.orNull(SparkSession.getActiveSession());
    if (session == null) {
      return "";
    }
    askIfUnchosen(session, use == Use.STREAM);
    Settings settings = Settings.of(session);
    String program = settings.get(Setting.PYTHON_PROGRAM);
    if (!isOurs(program)) {
      return "";
    }
    if (use != Use.EXECUTORS) {
      prepareDriver(program);
      return program;
    }
    // Executors take the setting anyway, and a function that named another program would miss its
    // cached rows.
    if (!settings.has(FIRST_PROGRAM)) {
      settings.set(FIRST_PROGRAM, program);
    }
    return settings.get(FIRST_PROGRAM);
  }

  private static boolean isOurs(String program) {
    return program.startsWith(Protocol.Path.PYTHON_PROGRAMS);
  }

  private void askIfUnchosen(SparkSession session, boolean isStream) {
    Settings settings = Settings.of(session);
    String serves = settings.get(Setting.PYTHON_SERVES);
    String program = settings.get(Setting.PYTHON_PROGRAM);
    boolean usersOwn = !program.isEmpty() && !isOurs(program);
    String version = server.clients.pythonOf(session);
    if (usersOwn
        || version == null
        || serves.equals("all")
        || serves.equals("workers") && !isStream) {
      return;
    }
    String offered = PythonOffers.demand(version, isStream);
    if (!offered.isEmpty()) {
      settings.set(Setting.PYTHON_PROGRAM, offered);
      TaskSettings.pass(settings, server.context);
    } else if (!ImagePython.has(version)) {
      throw new Refusal(
          "The image has no Python "
              + version
              + ", which this session's functions need, and nothing is connected that could send"
              + " it. Keep this running on the client's machine: spark-on-k8s connect up NAME"
              + " --attach "
              + server.context.appId());
    }
    settings.set(Setting.PYTHON_SERVES, isStream ? "all" : "workers");
  }

  /**
   * Spark gives a stream's worker ten seconds to start, which is too little to unpack and compile.
   */
  private void prepareDriver(String program) {
    if (readyOnDriver.contains(program)) {
      return;
    }
    try {
      ProcessBuilder warmUp =
          new ProcessBuilder(program, "-c", "import pyspark.sql.connect.session");
      warmUp.redirectErrorStream(true).start().getInputStream().transferTo(System.err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    readyOnDriver.add(program);
  }
}
