package sparkonk8s;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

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
    return invoke(target.getClass(), target, name, arguments);
  }

  static Object callStatic(String type, String name, Object... arguments) {
    return invoke(load(type), null, name, arguments);
  }

  private static Object invoke(Class<?> type, Object target, String name, Object[] arguments) {
    try {
      Method method = find(type, name, arguments);
      method.trySetAccessible(); // A connector's class need not be public.
      return method.invoke(target, arguments);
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

  /** A private field, by any of the names that it has had. */
  static Object field(Object target, String... names) {
    try {
      return findField(target, names).get(target);
    } catch (ReflectiveOperationException e) {
      throw new Mismatch(e);
    }
  }

  static void setField(Object target, String name, Object value) {
    try {
      findField(target, name).set(target, value);
    } catch (ReflectiveOperationException e) {
      throw new Mismatch(e);
    }
  }

  /** Scala may put its class's name in front. */
  private static Field findField(Object target, String... names) throws NoSuchFieldException {
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (List.of(names).contains(field.getName().substring(field.getName().lastIndexOf('$') + 1))) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    throw new NoSuchFieldException(target.getClass().getName() + "." + names[0]);
  }

  /** The elements of a Scala collection. */
  static List<Object> elements(Object collection) {
    List<Object> all = new ArrayList<>();
    for (Object each = get(collection, "iterator"); (boolean) call(each, "hasNext");) {
      all.add(call(each, "next"));
    }
    return all;
  }

  /** The instance of a Scala `object`. */
  static Object singleton(String name) {
    return constant(name + "$", "MODULE$");
  }

  static Object make(String type, Object... arguments) {
    try {
      for (Constructor<?> constructor : load(type).getConstructors()) {
        if (accepts(constructor.getParameterTypes(), arguments)) {
          return constructor.newInstance(arguments);
        }
      }
      throw new NoSuchMethodException(type);
    } catch (ReflectiveOperationException e) {
      throw new Mismatch(e);
    }
  }

  static Object constant(String type, String name) {
    try {
      return load(type).getField(name).get(null);
    } catch (ReflectiveOperationException e) {
      throw new Mismatch(e);
    }
  }

  private static Class<?> load(String type) {
    try {
      return Class.forName(type);
    } catch (ClassNotFoundException e) {
      throw new Mismatch(e);
    }
  }

  static Object option(Object value) {
    return call(singleton("scala.Some"), "apply", value);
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
      fits = MethodType.methodType(parameters[i]).wrap().returnType().isInstance(arguments[i]);
    }
    return fits;
  }

  @SuppressWarnings("unchecked")
  static <T extends Throwable> T unchecked(Throwable error) throws T {
    throw(T) error;
  }
}
