package sparkonk8s;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Reaches Spark by name, so that one jar, built without Spark, serves every 4.x release. */
final class Reflect {
  /** This Spark lacks a class or member that the extension relies on. */
  @SuppressWarnings("serial")
  static final class Mismatch extends RuntimeException {
    Mismatch(Throwable cause) {
      super(cause);
    }
  }

  private Reflect() {}

  /** Calls a public method. What it throws passes through as it is, so Spark's errors keep their class. */
  static Object call(Object target, String name, Object... arguments) {
    try {
      return find(target.getClass(), name, arguments).invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Reflect.<RuntimeException>unchecked(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new Mismatch(e);
    }
  }

  /** Follows a chain of accessors. */
  static Object get(Object target, String... accessors) {
    for (String accessor : accessors) {
      target = call(target, accessor);
    }
    return target;
  }

  static Object privateField(Object target, String name) {
    try {
      Field field = target.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return field.get(target);
    } catch (ReflectiveOperationException e) {
      throw new Mismatch(e);
    }
  }

  /** The instance of a Scala `object`. */
  static Object singleton(String name) {
    try {
      return Class.forName(name + "$").getField("MODULE$").get(null);
    } catch (ReflectiveOperationException e) {
      throw new Mismatch(e);
    }
  }

  /** The content of a Scala Option, or null. */
  static Object orNull(Object option) {
    return (boolean) call(option, "isEmpty") ? null : call(option, "get");
  }

  private static Method find(Class<?> type, String name, Object[] arguments) throws NoSuchMethodException {
    if (arguments.length == 0) {
      return type.getMethod(name);
    }
    for (Method method : type.getMethods()) {
      if (method.getName().equals(name) && accepts(method.getParameterTypes(), arguments)) {
        return method;
      }
    }
    throw new NoSuchMethodException(type.getName() + "." + name);
  }

  private static boolean accepts(Class<?>[] parameters, Object[] arguments) {
    boolean fits = parameters.length == arguments.length;
    for (int i = 0; fits && i < parameters.length; i++) {
      fits = parameters[i].isInstance(arguments[i]);
    }
    return fits;
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> T unchecked(Throwable error) throws T {
    throw(T) error;
  }
}
