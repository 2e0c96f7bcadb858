package lanehand.recorder;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;

/** This process's events: a line each, of fields in Base64. It has no buffer, so a crash loses nothing. */
final class Log {
  static final String JOB = "LANEHAND_JVM_JOB";

  private static final String FOLDER = System.getenv(JOB);
  private static FileOutputStream out;

  private Log() {}

  static synchronized boolean isOpen() {
    return out != null;
  }

  static synchronized void send(String... fields) {
    StringBuilder line = new StringBuilder();
    for (String field : fields) {
      line.append(Base64.getEncoder().encodeToString(String.valueOf(field).getBytes(StandardCharsets.UTF_8))).append(' ');
    }
    try {
      if (out == null) {
        out = new FileOutputStream(new File(FOLDER, System.nanoTime() + ".events"), true);
      }
      out.write(line.append('\n').toString().getBytes(StandardCharsets.US_ASCII));
    } catch (IOException failure) {
      // Going on would pass tests whose coverage has gaps.
      System.err.println("Lanehand cannot write the tests' coverage: " + failure);
      Runtime.getRuntime().halt(1);
    }
  }
}
