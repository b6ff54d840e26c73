package sparkonk8s.boot;

import java.io.FileReader;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** Adds the extension to the list of plug-ins that Spark puts in front of spark.plugins. */
final class PluginList {
  private static final String KEY = "spark.plugins.defaultList";
  private static final String OURS = "sparkonk8s.Plugin";

  private PluginList() {}

  /** A setting takes the place of the image's file, so what that names is repeated. */
  static String[] addTo(String[] arguments, Path defaultsFile) throws IOException {
    Properties defaults = new Properties();
    if (Files.isRegularFile(defaultsFile)) {
      try (Reader file = new FileReader(defaultsFile.toFile(), StandardCharsets.UTF_8)) {
        defaults.load(file);
      }
    }
    List<String> all =
        new ArrayList<>(List.of("--conf", KEY + "=" + defaults.getProperty(KEY, "")));
    all.addAll(List.of(arguments));
    all.replaceAll(word -> word.startsWith(KEY + "=") ? word.strip() + "," + OURS : word);
    return all.toArray(String[]::new);
  }
}
