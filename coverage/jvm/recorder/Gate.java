package lanehand.recorder;

import java.io.File;
import java.io.IOException;

/**
 * Holds JUnit back until a debugger has attached. Any sooner, and that would stop at each of the thousand exceptions
 * which a build tool's class loaders throw and catch.
 */
final class Gate {
  /** Is made when JUnit begins, and removed by whoever debugs. It is null while tests are recorded. */
  static File file;

  private static boolean passed;

  private Gate() {}

  static synchronized void pass() {
    if (passed) {
      return;
    }
    passed = true;
    try {
      file.createNewFile();
      while (file.exists()) {
        Thread.sleep(5);
      }
    } catch (IOException | InterruptedException failure) {
      throw new IllegalStateException("cannot wait for the debugger", failure);
    }
  }
}
