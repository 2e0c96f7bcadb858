package lanehand.recorder;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What instrumented code calls. The class's lock guards its fields, and comes before the log's. */
public final class Probes {
  private static final Hook[] HOOKS = Hook.values();
  private static final List<int[]> PENDING = new ArrayList<>();
  /** For each class, the lines that are pending. */
  private static volatile boolean[][] seen = new boolean[256][];
  private static int classes;

  private Probes() {}

  static synchronized int reserve() {
    if (classes == Short.MAX_VALUE) {
      throw new IllegalStateException("too many classes");
    }
    if (classes == seen.length) {
      seen = Arrays.copyOf(seen, 2 * classes);
    }
    return classes++;
  }

  static synchronized void describe(int id, String name, String source, List<Integer> lines) {
    int last = 0;
    StringBuilder listed = new StringBuilder();
    for (int line : lines) {
      last = Math.max(last, line);
      listed.append(line).append(' ');
    }
    seen[id] = new boolean[last + 1];
    Log.send("class", Integer.toString(id), name, source, listed.toString());
  }

  public static void hit(int id, int line) {
    if (!seen[id][line]) {
      note(id, line);
    }
  }

  private static synchronized void note(int id, int line) {
    seen[id][line] = true;
    PENDING.add(new int[] {id, line});
  }

  /** Marks the start of a class's static initialiser, or with done its end. */
  public static void initialise(int id, int done) {
    boundary(done == 0 ? "initialising" : "initialised", Integer.toString(id));
  }

  /** Sends the lines that ran since the last boundary, and then an event. */
  static synchronized void boundary(String... event) {
    StringBuilder hits = new StringBuilder();
    for (int[] hit : PENDING) {
      seen[hit[0]][hit[1]] = false;
      hits.append(hit[0]).append(' ').append(hit[1]).append(' ');
    }
    if (!PENDING.isEmpty()) {
      Log.send("hits", hits.toString());
    }
    PENDING.clear();
    Uses.forget();
    Log.send(event);
  }

  /** Whether any of the project's code has run since the last boundary. */
  static synchronized boolean hasRun() {
    return !PENDING.isEmpty();
  }

  public static void hook(int kind, Object first, Object second) {
    Hook hook = HOOKS[kind];
    if (Gate.file != null) {
      Gate.pass();
    } else if (hook.isOfJUnit()) {
      Tests.report(hook, first, second);
    } else if (Log.isOpen()) {
      Uses.report(hook, first, second);
    }
  }
}
