package lanehand.recorder;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Rewrites the methods of one class. All else is copied unread, so any version of the format will do. */
final class ClassFile {
  /** The size of each kind of constant, by its tag. Text has its own. */
  private static final int[] CONSTANT_SIZES = {-1, 0, -1, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, -1, -1, 3, 2, 4, 4, 2, 2};
  private static final int ALOAD_0 = 0x2a;
  private static final int ACONST_NULL = 0x01;
  private static final int SIPUSH = 0x11;
  private static final int INVOKESTATIC = 0xb8;

  private final ByteBuffer in;
  private final String[] texts;
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final DataOutputStream out = new DataOutputStream(bytes);
  private final List<Integer> lines = new ArrayList<>();
  private int constants;
  private int hit;
  private int initialise;
  private int hook;

  ClassFile(byte[] original) throws IOException {
    in = ByteBuffer.wrap(original);
    copy(8);
    constants = in.getChar();
    texts = new String[constants];
    for (int i = 1; i < constants; i++) {
      int tag = in.get();
      if (tag == 1) {
        texts[i] = new String(take(in, in.getChar()), StandardCharsets.UTF_8);
      } else if (take(in, CONSTANT_SIZES[tag]).length == 8) {
        i++;
      }
    }
    extendPool(original);
  }

  private void extendPool(byte[] original) throws IOException {
    final int added = 2 + 3 * 4;
    out.writeShort(Code.fit(constants + added, 0xffff));
    out.write(original, 10, in.position() - 10);
    int owner = constant(7, text("lanehand/recorder/Probes"));
    hit = constant(10, owner, constant(12, text("hit"), text("(II)V")));
    initialise = constant(10, owner, constant(12, text("initialise"), text("(II)V")));
    hook = constant(10, owner, constant(12, text("hook"), text("(ILjava/lang/Object;Ljava/lang/Object;)V")));
  }

  private int text(String value) throws IOException {
    out.write(1);
    out.writeUTF(value);
    return constants++;
  }

  private int constant(int tag, int... indexes) throws IOException {
    out.write(tag);
    for (int index : indexes) {
      out.writeShort(index);
    }
    return constants++;
  }

  /** Returns the class with a probe at the start of each line. */
  byte[] withProbes(String name) throws IOException {
    int id = Probes.reserve();
    String source = rewrite(id, Collections.<String, Hook>emptyMap());
    Probes.describe(id, name, source, lines);
    return bytes.toByteArray();
  }

  /** Returns the class with a hook in each method whose name and descriptor start with a key. */
  byte[] withHooks(Map<String, Hook> hooks) throws IOException {
    rewrite(-1, hooks);
    return bytes.toByteArray();
  }

  /** Returns the name of the source file, or "". */
  private String rewrite(int id, Map<String, Hook> hooks) throws IOException {
    copy(6);
    copy(2 * copyShort());
    for (int fieldsThenMethods = 0; fieldsThenMethods < 2; fieldsThenMethods++) {
      for (int members = copyShort(); members > 0; members--) {
        copy(2);
        String member = texts[copyShort()].concat(texts[copyShort()]);
        for (int attributes = copyShort(); attributes > 0; attributes--) {
          boolean isCode = texts[copyShort()].equals("Code");
          byte[] content = take(in, in.getInt());
          content = isCode ? rewriteCode(content, member, id, hooks) : content;
          out.writeInt(content.length);
          out.write(content);
        }
      }
    }
    out.write(in.array(), in.position(), in.remaining());
    String source = "";
    for (int attributes = in.getChar(); attributes > 0; attributes--) {
      boolean isSource = texts[in.getChar()].equals("SourceFile");
      ByteBuffer content = ByteBuffer.wrap(take(in, in.getInt()));
      source = isSource ? texts[content.getChar()] : source;
    }
    return source;
  }

  private byte[] rewriteCode(byte[] content, String member, int id, Map<String, Hook> hooks) throws IOException {
    if (id >= 0) {
      Code code = new Code(content, texts);
      for (int[] start : code.lineStarts()) {
        lines.add(Code.fit(start[1], Short.MAX_VALUE));
        code.insert(start[0], call(hit, id, start[1]));
      }
      if (member.startsWith("<clinit>")) {
        code.surround(call(initialise, id, 0), call(initialise, id, 1));
      }
      return code.write();
    }
    for (Map.Entry<String, Hook> entry : hooks.entrySet()) {
      if (member.startsWith(entry.getKey())) {
        Hook found = entry.getValue();
        ByteBuffer call = ByteBuffer.allocate(8).put((byte) SIPUSH).putShort((short) found.ordinal());
        call.put(load(found.first)).put(load(found.second)).put((byte) INVOKESTATIC).putShort((short) hook);
        Code code = new Code(content, texts);
        code.surround(call.array(), new byte[0]);
        return code.write();
      }
    }
    return content;
  }

  private static byte load(int local) {
    return (byte) (local < 0 ? ACONST_NULL : ALOAD_0 + local);
  }

  /** The zeros at its end do nothing, and keep its length a multiple of four. */
  private static byte[] call(int method, int first, int second) {
    ByteBuffer call = ByteBuffer.allocate(12).put((byte) SIPUSH).putShort((short) first);
    return call.put((byte) SIPUSH).putShort((short) second).put((byte) INVOKESTATIC).putShort((short) method).array();
  }

  static byte[] take(ByteBuffer from, int size) {
    byte[] taken = new byte[size];
    from.get(taken);
    return taken;
  }

  private void copy(int size) throws IOException {
    out.write(take(in, size));
  }

  private int copyShort() throws IOException {
    int value = in.getChar();
    out.writeShort(value);
    return value;
  }
}
