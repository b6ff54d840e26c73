package sparkonk8s.spark;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Loads Spark and the extension anew, with a name changed in one of Spark's classes. */
public final class ChangedSpark extends ClassLoader {
  private final String changedClass;
  private final String name;

  private ChangedSpark(String changedClass, String name) {
    super(ChangedSpark.class.getClassLoader());
    this.changedClass = changedClass;
    this.name = name;
  }

  /** With the empty name, the class itself is gone. */
  public static Linkage without(String changedClass, String name) {
    return new Linkage(new ChangedSpark("org.apache.spark." + changedClass, name));
  }

  @Override
  protected Class<?> loadClass(String type, boolean resolve) throws ClassNotFoundException {
    if (!type.matches("(sparkonk8s|org.apache.spark)\\..*")) {
      return super.loadClass(type, resolve);
    }
    if (findLoadedClass(type) != null) {
      return findLoadedClass(type);
    }
    try (InputStream file = getResourceAsStream(type.replace('.', '/') + ".class")) {
      if (file == null || type.equals(changedClass) && name.isEmpty()) {
        throw new ClassNotFoundException(type);
      }
      String code = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
      if (type.equals(changedClass)) {
        code = code.replace(name, "_" + name.substring(1));
      }
      return defineClass(type, code.getBytes(StandardCharsets.ISO_8859_1), 0, code.length());
    } catch (IOException e) {
      throw new ClassNotFoundException(type, e);
    }
  }
}
