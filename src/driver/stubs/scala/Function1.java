package scala;

/** Compile-time stand-in; the driver's own Scala library supplies the real interface. */
public interface Function1<T, R> {
  R apply(T argument);
}
