package lanehand.recorder;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Moves the offsets of a StackMapTable. */
final class Frames {
  private static final int ONE_ITEM = 247;
  private static final int SAME = 251;
  private static final int FULL = 255;
  private static final int OBJECT = 7;
  private static final int UNINITIALISED = 8;

  private Frames() {}

  static byte[] move(ByteBuffer in, int[] landing, int[] moved) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    int count = in.getChar();
    out.writeShort(count);
    int offset = -1;
    int written = -1;
    for (; count > 0; count--) {
      int kind = in.get() & 0xff;
      offset += 1 + (kind < 128 ? kind % 64 : in.getChar());
      // The short forms have no room for a longer distance.
      kind = kind < 64 ? SAME : kind < 128 ? ONE_ITEM : kind;
      out.write(kind);
      out.writeShort(landing[offset] - written - 1);
      written = landing[offset];
      if (kind != FULL) {
        copyTypes(kind == ONE_ITEM ? 1 : kind - SAME, in, out, moved);
        continue;
      }
      for (int localsThenStack = 0; localsThenStack < 2; localsThenStack++) {
        int types = in.getChar();
        out.writeShort(types);
        copyTypes(types, in, out, moved);
      }
    }
    return bytes.toByteArray();
  }

  private static void copyTypes(int count, ByteBuffer in, DataOutputStream out, int[] moved) throws IOException {
    for (; count > 0; count--) {
      int tag = in.get();
      out.write(tag);
      if (tag == OBJECT) {
        out.writeShort(in.getChar());
      } else if (tag == UNINITIALISED) {
        out.writeShort(moved[in.getChar()]);
      }
    }
  }
}
