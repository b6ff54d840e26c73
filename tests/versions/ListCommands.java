import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import sparkonk8s.guard.WriteGuard;

/**
 * Prints each command in a folder of Spark's jars, and whether the write guard has a check for it.
 */
public class ListCommands {
  public static void main(String[] arguments) throws Exception {
    ClassLoader loader = ClassLoader.getSystemClassLoader();
    Class<?> command = loader.loadClass("org.apache.spark.sql.catalyst.plans.logical.Command");
    for (Path jar : Files.newDirectoryStream(Path.of(arguments[0]), "spark-*.jar")) {
      for (JarEntry entry : Collections.list(new JarFile(jar.toFile()).entries())) {
        String name = entry.getName();
        // The Thrift server's classes do not all load, and none of them is a plan.
        if (!name.startsWith("org/apache/spark/sql/")
            || !name.endsWith(".class")
            || name.contains("/thriftserver/")) {
          continue;
        }
        Class<?> type = loader.loadClass(name.replace(".class", "").replace('/', '.'));
        if (command.isAssignableFrom(type) && !Modifier.isAbstract(type.getModifiers())) {
          System.out.println(type.getSimpleName() + " " + WriteGuard.checks(type));
        }
      }
    }
  }
}
