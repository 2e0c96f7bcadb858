package lanehand.recorder;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One method's Code attribute, into which instructions are inserted. These must leave the stack as it was, so that its
 * frames stay true, and have a length that four divides, so that switches stay aligned.
 */
final class Code {
  /** The length of each instruction, by opcode. Those of switches and of "wide" vary. */
  private static final String LENGTHS = "1111111111111111" + "2323322222111111" + "1111111111111111"
      + "1111112222211111" + "1111111111111111" + "1111111111111111" + "1111111111111111" + "1111111111111111"
      + "1111311111111111" + "1111111113333333" + "3333333332001111" + "1133333335532311" + "3311043355";
  private static final int IINC = 0x84;
  private static final int TABLESWITCH = 0xaa;
  private static final int LOOKUPSWITCH = 0xab;
  private static final int RETURN = 0xb1;
  private static final int WIDE = 0xc4;

  private final String[] texts;
  private final int stack;
  private final int locals;
  private final ByteBuffer code;
  private final ByteBuffer handlers;
  private final List<Integer> names = new ArrayList<>();
  private final List<byte[]> attributes = new ArrayList<>();
  private final byte[][] inserted;
  private byte[] prologue = new byte[0];
  /** For each old offset: where a jump to it now lands, and where its instruction now is. */
  private final int[] landing;
  private final int[] moved;

  Code(byte[] content, String[] texts) {
    ByteBuffer in = ByteBuffer.wrap(content);
    this.texts = texts;
    stack = in.getChar();
    locals = in.getChar();
    code = ByteBuffer.wrap(ClassFile.take(in, in.getInt()));
    handlers = ByteBuffer.wrap(ClassFile.take(in, 8 * in.getChar()));
    for (int count = in.getChar(); count > 0; count--) {
      int name = in.getChar();
      byte[] attribute = ClassFile.take(in, in.getInt());
      // Any other may hold offsets that we cannot move, and none is needed to run.
      if (Arrays.asList("LineNumberTable", "LocalVariableTable", "StackMapTable").contains(texts[name])) {
        names.add(name);
        attributes.add(attribute);
      }
    }
    inserted = new byte[code.limit() + 1][0];
    landing = new int[code.limit() + 1];
    moved = new int[code.limit() + 1];
  }

  static int fit(int value, int limit) {
    if (Math.abs(value) > limit) {
      throw new IllegalStateException("too large for probes");
    }
    return value;
  }

  /** Returns pairs of an offset and the line that starts there. */
  List<int[]> lineStarts() {
    List<int[]> starts = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      ByteBuffer table = ByteBuffer.wrap(attributes.get(i));
      for (int count = texts[names.get(i)].equals("LineNumberTable") ? table.getChar() : 0; count > 0; count--) {
        starts.add(new int[] {table.getChar(), table.getChar()});
      }
    }
    return starts;
  }

  void insert(int offset, byte[] instructions) {
    int had = inserted[offset].length;
    inserted[offset] = Arrays.copyOf(inserted[offset], had + instructions.length);
    System.arraycopy(instructions, 0, inserted[offset], had, instructions.length);
  }

  /** Adds instructions at the start, and before each return of no value. */
  void surround(byte[] first, byte[] last) {
    prologue = first;
    for (int at = 0; at < code.limit(); at += length(at)) {
      if (opcode(at) == RETURN) {
        insert(at, last);
      }
    }
  }

  private int opcode(int at) {
    return code.get(at) & 0xff;
  }

  private int length(int at) {
    int table = (at + 4) & ~3;
    switch (opcode(at)) {
      case TABLESWITCH:
        return table - at + 12 + 4 * (code.getInt(table + 8) - code.getInt(table + 4) + 1);
      case LOOKUPSWITCH:
        return table - at + 8 + 8 * code.getInt(table + 4);
      case WIDE:
        return opcode(at + 1) == IINC ? 6 : 4;
      default:
        return LENGTHS.charAt(opcode(at)) - '0';
    }
  }

  byte[] write() throws IOException {
    int shift = prologue.length;
    for (int at = 0; at <= code.limit(); at++) {
      landing[at] = at + shift;
      shift += inserted[at].length;
      moved[at] = at + shift;
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeShort(stack + 3);
    out.writeShort(locals);
    out.writeInt(fit(landing[code.limit()], 0xffff));
    out.write(prologue);
    for (int at = 0; at < code.limit(); at += length(at)) {
      moveJumps(at);
      out.write(inserted[at]);
      out.write(code.array(), at, length(at));
    }
    for (int at = 0; at < handlers.limit(); at += 2) {
      if (at % 8 != 6) {
        handlers.putChar(at, (char) landing[handlers.getChar(at)]);
      }
    }
    out.writeShort(handlers.limit() / 8);
    out.write(handlers.array());
    out.writeShort(names.size());
    for (int i = 0; i < names.size(); i++) {
      byte[] attribute = moveAttribute(texts[names.get(i)], ByteBuffer.wrap(attributes.get(i)));
      out.writeShort(names.get(i));
      out.writeInt(attribute.length);
      out.write(attribute);
    }
    return bytes.toByteArray();
  }

  private void moveJumps(int at) {
    int opcode = opcode(at);
    if (opcode >= 0x99 && opcode <= 0xa8 || opcode == 0xc6 || opcode == 0xc7) {
      code.putShort(at + 1, (short) fit(landing[at + code.getShort(at + 1)] - moved[at], Short.MAX_VALUE));
    } else if (opcode == 0xc8 || opcode == 0xc9) {
      moveLongJump(at, at + 1);
    } else if (opcode == TABLESWITCH || opcode == LOOKUPSWITCH) {
      int table = (at + 4) & ~3;
      moveLongJump(at, table);
      for (int entry = table + 12; entry < at + length(at); entry += opcode == TABLESWITCH ? 4 : 8) {
        moveLongJump(at, entry);
      }
    }
  }

  private void moveLongJump(int at, int operand) {
    code.putInt(operand, landing[at + code.getInt(operand)] - moved[at]);
  }

  private byte[] moveAttribute(String name, ByteBuffer table) throws IOException {
    if (name.equals("StackMapTable")) {
      return Frames.move(table, landing, moved);
    }
    boolean variables = name.equals("LocalVariableTable");
    for (int at = 2; at < table.limit(); at += variables ? 10 : 4) {
      int start = table.getChar(at);
      int now = start == 0 ? 0 : landing[start];
      table.putChar(at, (char) now);
      if (variables) {
        table.putChar(at + 2, (char) (landing[start + table.getChar(at + 2)] - now));
      }
    }
    return table.array();
  }
}
