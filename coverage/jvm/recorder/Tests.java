package lanehand.recorder;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Optional;

/** Turns JUnit's notifications into events. It uses reflection, since JUnit is in another class loader. */
final class Tests {
  /** The test that this thread is in. Whatever that one runs through JUnit is its own affair. */
  private static final ThreadLocal<Object> CURRENT = new ThreadLocal<>();
  /** The platform reports JUnit 4's tests too. */
  private static volatile boolean platform;

  /** The type through which to call an object's methods. A descriptor's own class may be closed to us. */
  private static final ClassValue<Class<?>> OPEN = new ClassValue<Class<?>>() {
    @Override
    protected Class<?> computeValue(Class<?> type) {
      try {
        Class<?> descriptor = Class.forName("org.junit.platform.engine.TestDescriptor", false, type.getClassLoader());
        return descriptor.isAssignableFrom(type) ? descriptor : type;
      } catch (ClassNotFoundException classic) {
        return type;
      }
    }
  };

  private Tests() {}

  static void report(Hook hook, Object subject, Object result) {
    try {
      if (hook == Hook.STARTED_5 || hook == Hook.FINISHED_5 || hook == Hook.SKIPPED_5) {
        reportPlatform(hook, subject, result);
      } else if (!platform) {
        reportClassic(hook, subject);
      }
    } catch (ReflectiveOperationException | RuntimeException failure) {
      Log.send("confused", failure.toString());
    }
  }

  static boolean isInTest() {
    return CURRENT.get() != null;
  }

  private static boolean isNested(Hook hook, Object test, boolean leaf) {
    Object current = CURRENT.get();
    if (current != null && !current.equals(test)) {
      return true;
    }
    if (hook == Hook.FINISHED_4 || hook == Hook.FINISHED_5) {
      CURRENT.remove();
    } else if (leaf && (hook == Hook.STARTED_4 || hook == Hook.STARTED_5)) {
      CURRENT.set(test);
    }
    return false;
  }

  private static void reportClassic(Hook hook, Object subject) throws ReflectiveOperationException {
    boolean fault = hook == Hook.FAILED_4 || hook == Hook.ABORTED_4;
    Object test = fault ? call(subject, "getDescription") : subject;
    Object method = call(test, "getMethodName");
    if (isNested(hook, test, method != null)) {
      return;
    }
    String owner = (String) call(test, "getClassName");
    String[] name = {owner, owner, method == null ? "" : (String) method};
    if (hook == Hook.FAILED_4) {
      sendFailure(name, (Throwable) call(subject, "getException"));
    } else if (hook == Hook.STARTED_4 || hook == Hook.FINISHED_4) {
      send(hook == Hook.STARTED_4 ? "started" : "finished", name, "", "");
    } else {
      send("skipped", name, "", "");
    }
  }

  private static void reportPlatform(Hook hook, Object test, Object result) throws ReflectiveOperationException {
    if (isNested(hook, test, (Boolean) call(test, "isTest"))) {
      return;
    }
    platform = true;
    String[] name = nameOf(test);
    String status = result == null ? "" : call(result, "getStatus").toString();
    if (status.equals("FAILED")) {
      sendFailure(name, (Throwable) optional(result, "getThrowable"));
    } else if (status.equals("ABORTED") || hook == Hook.SKIPPED_5) {
      send("skipped", name, "", "");
    }
    if (hook != Hook.SKIPPED_5) {
      send(hook == Hook.STARTED_5 ? "started" : "finished", name, "", "");
    }
  }

  /** Returns the outermost class around a test, the class of its method, and that method. Any may be empty. */
  private static String[] nameOf(Object test) throws ReflectiveOperationException {
    String[] name = {"", "", ""};
    for (Object step = test; step != null; step = optional(step, "getParent")) {
      Object source = optional(step, "getSource");
      String kind = source == null ? "" : source.getClass().getSimpleName();
      if (kind.equals("MethodSource")) {
        name[1] = (String) call(source, "getClassName");
        name[2] = (String) call(source, "getMethodName");
      } else if (kind.equals("ClassSource")) {
        name[0] = (String) call(source, "getClassName");
        name[1] = name[1].isEmpty() ? name[0] : name[1];
      }
    }
    if (name[2].isEmpty() && (Boolean) call(test, "isTest")) {
      name[2] = (String) call(test, "getDisplayName");
    }
    return name;
  }

  private static void sendFailure(String[] name, Throwable cause) {
    StringWriter stack = new StringWriter();
    if (cause != null) {
      cause.printStackTrace(new PrintWriter(stack));
    }
    send("failed", name, String.valueOf(cause), stack.toString());
  }

  private static void send(String event, String[] name, String message, String stack) {
    Probes.boundary(event, name[0], name[1], name[2], message, stack);
  }

  private static Object optional(Object target, String name) throws ReflectiveOperationException {
    return ((Optional<?>) call(target, name)).orElse(null);
  }

  private static Object call(Object target, String name) throws ReflectiveOperationException {
    return OPEN.get(target.getClass()).getMethod(name).invoke(target);
  }
}
