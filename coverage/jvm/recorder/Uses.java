package lanehand.recorder;

import java.io.File;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.ZipFile;

/** Reports the variables, properties, files and programs that are used. */
final class Uses {
  private static final String JDK = System.getProperty("java.home");
  /** What has been reported since the last boundary. */
  private static final Set<String> SENT = ConcurrentHashMap.newKeySet();
  /** The system properties that the tests have set. No other can pass anything from one test to the next. */
  private static final Set<String> PROPERTIES = ConcurrentHashMap.newKeySet();

  private Uses() {}

  static void forget() {
    SENT.clear();
  }

  static void report(Hook hook, Object subject, Object other) {
    if (hook == Hook.VARIABLE) {
      send("variable", String.valueOf(subject));
    } else if (hook == Hook.GETS_PROPERTY) {
      if (subject != null && PROPERTIES.contains(subject)) {
        send("gets", (String) subject);
      }
    } else if (hook == Hook.OPAQUE) {
      send("opaque", "");
    } else if (!Tests.isInTest() && !Probes.hasRun()) {
      // That is the build tool, or JUnit looking for tests.
      return;
    } else if (hook == Hook.SETS_PROPERTY) {
      PROPERTIES.add(String.valueOf(subject));
      send("sets", String.valueOf(subject));
    } else if (hook == Hook.ENVIRONMENT) {
      send("environment", "");
    } else if (hook == Hook.LISTS_ARCHIVE) {
      send("archive", new File(((ZipFile) subject).getName()).getAbsolutePath());
    } else {
      reportFiles(hook, subject, other);
    }
  }

  private static void reportFiles(Hook hook, Object file, Object other) {
    if (hook == Hook.EXAMINES || hook == Hook.EXAMINES_THIS) {
      reportFile("examines", file);
    } else if (hook == Hook.WRITES || hook == Hook.WRITES_THIS) {
      reportFile("writes", file);
    } else if (hook == Hook.MOVES || hook == Hook.MOVES_THIS || hook == Hook.COPIES) {
      reportFile(hook == Hook.COPIES ? "opens" : "writes", file);
      reportFile("writes", other);
    } else {
      boolean writes = asks(other, StandardOpenOption.WRITE) || asks(other, StandardOpenOption.APPEND);
      if (writes || hook == Hook.OPENS_WITH_MODE && !"r".equals(other)) {
        reportFile("writes", file);
      }
      if (!writes || asks(other, StandardOpenOption.READ)) {
        reportFile("opens", file);
      }
    }
  }

  private static boolean asks(Object options, StandardOpenOption option) {
    return options instanceof Set && ((Set<?>) options).contains(option);
  }

  private static void reportFile(String event, Object file) {
    String path = String.valueOf(file);
    if (!path.endsWith(".class") && !path.endsWith(".jar") && !path.startsWith(JDK)) {
      send(event, new File(path).getAbsolutePath());
    }
  }

  private static void send(String event, String name) {
    String key = event.concat(name);
    if (!SENT.contains(key) && !isHousekeeping()) {
      SENT.add(key);
      Log.send(event, name);
    }
  }

  /** Surefire starts processes to watch its parent, and mocking libraries to attach their agent. */
  private static boolean isHousekeeping() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String name = frame.getClassName();
      if (name.startsWith("org.apache.maven.surefire.booter.Ppid") || name.startsWith("net.bytebuddy.agent.")) {
        return true;
      }
    }
    return false;
  }
}
