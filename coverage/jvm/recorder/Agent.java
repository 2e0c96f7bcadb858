package lanehand.recorder;

import java.io.File;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Puts probes into the project's classes, and hooks into JUnit and the JDK, as they load. */
public final class Agent implements ClassFileTransformer {
  private static final String NOTIFIER = "org/junit/runner/notification/RunNotifier";
  private static final String ADAPTER = "org/junit/platform/launcher/core/ExecutionListenerAdapter";
  private static final Map<String, Map<String, Hook>> HOOKS = new HashMap<>();

  private final String root = System.getenv("LANEHAND_JVM_ROOT") + File.separator;

  /** Given the name of a Gate's file, the agent records nothing. */
  public static void premain(String gate, Instrumentation instrumentation) throws Exception {
    if (gate != null) {
      Gate.file = new File(gate);
    } else if (System.getenv(Log.JOB) == null) {
      return;
    }
    hook(NOTIFIER, "fireTestSuiteStarted(", Hook.STARTED_4);
    hook(NOTIFIER, "fireTestSuiteFinished(", Hook.FINISHED_4);
    hook(NOTIFIER, "fireTestStarted(", Hook.STARTED_4);
    hook(NOTIFIER, "fireTestFinished(", Hook.FINISHED_4);
    hook(NOTIFIER, "fireTestFailure(", Hook.FAILED_4);
    hook(NOTIFIER, "fireTestAssumptionFailed(", Hook.ABORTED_4);
    hook(NOTIFIER, "fireTestIgnored(", Hook.SKIPPED_4);
    hook(ADAPTER, "executionStarted(", Hook.STARTED_5);
    hook(ADAPTER, "executionFinished(", Hook.FINISHED_5);
    hook(ADAPTER, "executionSkipped(", Hook.SKIPPED_5);
    if (gate == null) {
      hookUses();
    }
    Class.forName(Probes.class.getName());
    Class.forName(Uses.class.getName());
    instrumentation.addTransformer(new Agent(), true);
    List<Class<?>> loaded = new ArrayList<>();
    for (Class<?> type : instrumentation.getAllLoadedClasses()) {
      if (HOOKS.containsKey(type.getName().replace('.', '/'))) {
        loaded.add(type);
      }
    }
    instrumentation.retransformClasses(loaded.toArray(new Class<?>[0]));
  }

  private static void hookUses() {
    hook("java/lang/System", "getenv(Ljava/lang/String;)", Hook.VARIABLE);
    hook("java/lang/System", "getenv()", Hook.ENVIRONMENT);
    hookEach("java/lang/System", "setProperty clearProperty", Hook.SETS_PROPERTY);
    hookEach("java/lang/System", "getProperty", Hook.GETS_PROPERTY);
    hook("java/lang/ProcessBuilder", "start(", Hook.OPAQUE);
    hook("org/springframework/test/context/TestContextManager", "beforeTestMethod(", Hook.OPAQUE);
    hookEach("java/io/FileInputStream", "open", Hook.OPENS);
    hookEach("java/io/RandomAccessFile", "open", Hook.OPENS);
    hook("java/io/RandomAccessFile", "<init>(Ljava/io/File;Ljava/lang/String;)", Hook.OPENS_WITH_MODE);
    hook("java/io/RandomAccessFile", "<init>(Ljava/lang/String;Ljava/lang/String;)", Hook.OPENS_WITH_MODE);
    hookEach("java/io/FileOutputStream", "open", Hook.WRITES);
    hookEach("java/io/File", "createNewFile mkdir delete", Hook.WRITES_THIS);
    hookEach("java/io/File", "renameTo", Hook.MOVES_THIS);
    hookEach("java/io/File", "list normalizedList", Hook.OPENS_THIS);
    hookEach("java/io/File", "exists isFile isDirectory length", Hook.EXAMINES_THIS);
    hookEach("java/util/jar/JarFile", "entries stream", Hook.LISTS_ARCHIVE);
    for (String system : new String[] {"Unix", "Windows"}) {
      String provider = "sun/nio/fs/" + system + "FileSystemProvider";
      hookEach(provider, "newByteChannel newFileChannel newAsynchronousFileChannel", Hook.OPENS_WITH_OPTIONS);
      hookEach(provider, "newDirectoryStream", Hook.OPENS);
      hookEach(provider, "copy", Hook.COPIES);
      hookEach(provider, "move", Hook.MOVES);
      hookEach(provider, "createDirectory createSymbolicLink implDelete", Hook.WRITES);
      hookEach(provider, "checkAccess exists isDirectory isRegularFile readAttributes readAttributesIfExists", Hook.EXAMINES);
    }
  }

  private static void hookEach(String owner, String methods, Hook hook) {
    for (String method : methods.split(" ")) {
      hook(owner, method.concat("("), hook);
    }
  }

  private static void hook(String owner, String method, Hook hook) {
    HOOKS.putIfAbsent(owner, new HashMap<>());
    HOOKS.get(owner).put(method, hook);
  }

  @Override
  public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    try {
      if (HOOKS.containsKey(name)) {
        return new ClassFile(bytes).withHooks(HOOKS.get(name));
      }
      return Gate.file == null && name != null && isOwn(domain) ? new ClassFile(bytes).withProbes(name) : null;
    } catch (Exception | LinkageError failure) {
      Log.send("unfollowed", name);
      return null;
    }
  }

  private boolean isOwn(ProtectionDomain domain) throws Exception {
    CodeSource source = domain == null ? null : domain.getCodeSource();
    URL location = source == null ? null : source.getLocation();
    if (location == null || !location.getProtocol().equals("file")) {
      return false;
    }
    String path = java.net.URLDecoder.decode(location.getPath().replace("+", "%2B"), "UTF-8");
    return new File(path).getPath().startsWith(root);
  }
}
