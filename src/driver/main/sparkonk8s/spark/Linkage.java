package sparkonk8s.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.Handle;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;

/**
 * Finds what this Spark lacks of all that some of our classes refer to. The JVM would find out only
 * as each line first runs. The references come from the class files, so none can be forgotten.
 */
public final class Linkage {
  private static final String OURS = "sparkonk8s/";
  private static final String VIEWS = OURS + "spark/";
  private static final MethodHandles.Lookup LOOKUP = MethodHandles.publicLookup();

  private interface Probe {
    void run() throws ReflectiveOperationException;
  }

  private final ClassLoader loader;
  private final Map<String, Inspection> inspected = new HashMap<>();

  public Linkage() {
    this(Linkage.class.getClassLoader());
  }

  Linkage(ClassLoader loader) {
    this.loader = loader;
  }

  /** The classes are named from below our package. Their nested classes and views count too. */
  public List<String> missingFor(List<String> classes) {
    Set<String> missing = new TreeSet<>();
    Set<String> seen = new HashSet<>();
    Deque<String> waiting = new ArrayDeque<>();
    classes.forEach(name -> waiting.add(OURS + name.replace('.', '/')));
    for (String name = waiting.poll(); name != null; name = waiting.poll()) {
      if (seen.add(name)) {
        Inspection inspection = inspected.computeIfAbsent(name, Inspection::new);
        missing.addAll(inspection.missing);
        waiting.addAll(inspection.parts);
      }
    }
    return List.copyOf(missing);
  }

  private final class Inspection extends ClassVisitor {
    final Set<String> missing = new HashSet<>();
    final Set<String> parts = new HashSet<>();
    private final Set<String> tried = new HashSet<>();
    private final String name;
    private boolean extendsSpark;

    Inspection(String name) {
      super(Opcodes.ASM9);
      this.name = name;
      try (InputStream file = loader.getResourceAsStream(name + ".class")) {
        new ClassReader(file).accept(this, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      // Spark's own message would only repeat what is missing.
      if (missing.isEmpty()) {
        attempt(name, this::bind);
      }
    }

    private void bind() throws ClassNotFoundException {
      Class<?> type = Class.forName(name.replace('/', '.'), name.startsWith(VIEWS), loader);
      if (extendsSpark && !Modifier.isAbstract(type.getModifiers())) {
        for (Method method : type.getMethods()) {
          if (Modifier.isAbstract(method.getModifiers())) {
            missing.add(
                "a new " + method.getDeclaringClass().getSimpleName() + "." + method.getName());
          }
        }
      }
    }

    @Override
    public void visit(
        int version,
        int access,
        String self,
        String signature,
        String parent,
        String[] interfaces) {
      for (String each : interfaces) {
        extendsSpark |= refer(each);
      }
      extendsSpark |= refer(parent);
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String method, String descriptor, String signature, String[] thrown) {
      return new MethodVisitor(Opcodes.ASM9) {
        @Override
        public void visitTypeInsn(int opcode, String type) {
          refer(type);
        }

        @Override
        public void visitLdcInsn(Object value) {
          if (value instanceof Type type && type.getSort() == Type.OBJECT) {
            refer(type.getInternalName());
          } else if (value instanceof Handle handle) {
            referToMethod(
                handle.getOwner(),
                handle.getName(),
                handle.getDesc(),
                handle.getTag() == Opcodes.H_INVOKESTATIC);
          }
        }

        @Override
        public void visitInvokeDynamicInsn(
            String site, String type, Handle maker, Object... arguments) {
          for (Object argument : arguments) {
            visitLdcInsn(argument);
          }
        }

        @Override
        public void visitMethodInsn(
            int opcode, String owner, String member, String type, boolean ofInterface) {
          referToMethod(owner, member, type, opcode == Opcodes.INVOKESTATIC);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String member, String type) {
          referToField(owner, member, type, opcode == Opcodes.GETSTATIC);
        }
      };
    }

    /** Whether the class is Spark's, or one of its libraries'. */
    private boolean refer(String type) {
      if (type.startsWith(VIEWS) || type.startsWith(name + "$")) {
        parts.add(type);
      }
      boolean isForeign = !type.startsWith(OURS) && !type.matches("(javax?/|\\[).*");
      if (isForeign) {
        attempt(type, () -> load(type));
      }
      return isForeign;
    }

    private void referToMethod(String owner, String member, String descriptor, boolean isStatic) {
      if (refer(owner)) {
        attempt(
            owner + "." + member + descriptor,
            () -> {
              MethodType type = MethodType.fromMethodDescriptorString(descriptor, loader);
              if (member.equals("<init>")) {
                load(owner).getDeclaredConstructor(type.parameterArray());
              } else if (isStatic) {
                LOOKUP.findStatic(load(owner), member, type);
              } else {
                LOOKUP.findVirtual(load(owner), member, type);
              }
            });
      }
    }

    private void referToField(String owner, String member, String descriptor, boolean isStatic) {
      if (refer(owner)) {
        attempt(
            owner + "." + member,
            () -> {
              Class<?> type =
                  MethodType.fromMethodDescriptorString("()" + descriptor, loader).returnType();
              if (isStatic) {
                LOOKUP.findStaticGetter(load(owner), member, type);
              } else {
                LOOKUP.findGetter(load(owner), member, type);
              }
            });
      }
    }

    private Class<?> load(String type) throws ClassNotFoundException {
      return Class.forName(type.replace('/', '.'), false, loader);
    }

    private void attempt(String reference, Probe probe) {
      try {
        if (tried.add(reference)) {
          probe.run();
        }
      } catch (ReflectiveOperationException | TypeNotPresentException e) {
        missing.add(reference.replaceAll("\\(.*", "").replaceAll(".*/", ""));
      } catch (LinkageError e) {
        missing.add(String.valueOf(e.getMessage()));
      }
    }
  }
}
