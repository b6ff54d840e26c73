package sparkonk8s.spark;

import static org.apache.xbean.asm9.Opcodes.ACC_PUBLIC;
import static org.apache.xbean.asm9.Opcodes.ALOAD;
import static org.apache.xbean.asm9.Opcodes.ARETURN;
import static org.apache.xbean.asm9.Opcodes.GETFIELD;
import static org.apache.xbean.asm9.Opcodes.INVOKEINTERFACE;
import static org.apache.xbean.asm9.Opcodes.INVOKESPECIAL;
import static org.apache.xbean.asm9.Opcodes.RETURN;
import static org.apache.xbean.asm9.Opcodes.V17;

import java.lang.invoke.MethodHandles;
import java.util.function.BiFunction;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Type;
import scala.Function0;
import scala.collection.mutable.HashMap;

/**
 * A HashMap of Scala's with a getOrElseUpdate of our own. The subclass is written as bytecode,
 * since javac refuses to extend that class.
 */
final class InterceptedMap {
  private static final String NAME = Type.getInternalName(InterceptedMap.class) + "Subclass";
  private static final Type PARENT = Type.getType(HashMap.class);
  private static final Type FUNCTION = Type.getType(BiFunction.class);

  private InterceptedMap() {}

  @SuppressWarnings("unchecked") // The class has no type arguments.
  static <K, V> HashMap<K, V> with(BiFunction<K, Function0<V>, V> getOrElseUpdate) {
    try {
      Class<?> type = MethodHandles.lookup().defineHiddenClass(bytecode(), true).lookupClass();
      Object map = type.getConstructor().newInstance();
      type.getField("function").set(map, getOrElseUpdate);
      return (HashMap<K, V>) map;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  private static byte[] bytecode() {
    ClassWriter type = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.visit(V17, ACC_PUBLIC, NAME, null, PARENT.getInternalName(), null);
    type.visitField(ACC_PUBLIC, "function", FUNCTION.getDescriptor(), null, null);

    MethodVisitor constructor = type.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
    constructor.visitVarInsn(ALOAD, 0);
    constructor.visitMethodInsn(INVOKESPECIAL, PARENT.getInternalName(), "<init>", "()V", false);
    constructor.visitInsn(RETURN);
    constructor.visitMaxs(0, 0);

    Type any = Type.getType(Object.class);
    MethodVisitor method =
        type.visitMethod(
            ACC_PUBLIC,
            "getOrElseUpdate",
            Type.getMethodDescriptor(any, any, Type.getType(Function0.class)),
            null,
            null);
    method.visitVarInsn(ALOAD, 0);
    method.visitFieldInsn(GETFIELD, NAME, "function", FUNCTION.getDescriptor());
    method.visitVarInsn(ALOAD, 1);
    method.visitVarInsn(ALOAD, 2);
    method.visitMethodInsn(
        INVOKEINTERFACE,
        FUNCTION.getInternalName(),
        "apply",
        Type.getMethodDescriptor(any, any, any),
        true);
    method.visitInsn(ARETURN);
    method.visitMaxs(0, 0);
    return type.toByteArray();
  }
}
