package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads what {@link CodecOutput} wrote. It checks each length against the bytes left, before it allocates. */
final class CodecInput {
    private final byte[] bytes;
    /** Null unless this is a trial. */
    private final @Nullable Map<Integer, Object> originals;

    private final List<Object> objects = new ArrayList<>();
    private final BitSet complete = new BitSet();
    private final List<Runnable> postponed = new ArrayList<>();
    private int position;
    private int depth;
    private int backReferences;
    private boolean cyclic;

    private CodecInput(byte[] bytes, @Nullable Map<Integer, Object> originals) {
        this.bytes = bytes;
        this.originals = originals;
    }

    static CodecInput of(byte[] bytes) {
        return new CodecInput(bytes, null);
    }

    /** For the one read that follows a load, and makes the checks that are too slow for a hit. */
    static CodecInput trial(byte[] bytes, Map<Integer, Object> originals) {
        return new CodecInput(bytes, originals);
    }

    static void require(boolean expected) {
        if (!expected) {
            throw new CodecRefusal("was stored for another type, or in another format");
        }
    }

    boolean isTrial() {
        return originals != null;
    }

    /** In a trial, the object that was written under this number. */
    Object original(int number) {
        return requireNonNull(requireNonNull(originals).get(number));
    }

    int getByte() {
        require(position < bytes.length);
        return bytes[position++] & 0xFF;
    }

    boolean getBoolean() {
        return getByte() != 0;
    }

    int getInt() {
        return getByte() << 24 | getByte() << 16 | getByte() << 8 | getByte();
    }

    long getLong() {
        return (long) getInt() << 32 | Integer.toUnsignedLong(getInt());
    }

    long getNumber() {
        long bits = 0;
        for (int shift = 0; ; shift += 7) {
            int next = getByte();
            bits |= (long) (next & 0x7F) << shift;
            if (next < 0x80) {
                return (bits >>> 1) ^ -(bits & 1);
            }
        }
    }

    int getSmallNumber() {
        return Math.toIntExact(getNumber());
    }

    /** The number of things that follow, each of at least one byte. */
    int getCount() {
        return available(getSmallNumber());
    }

    byte[] getBytes() {
        byte[] copy = new byte[getCount()];
        System.arraycopy(bytes, advance(copy.length), copy, 0, copy.length);
        return copy;
    }

    String getString() {
        int length = getSmallNumber();
        return length < 0
                ? getArray(Character.BYTES).asCharBuffer().toString()
                : new String(bytes, advance(length), length, UTF_8);
    }

    ByteBuffer getArray(int elementBytes) {
        int size = Math.multiplyExact(getCount(), elementBytes);
        return ByteBuffer.wrap(bytes, advance(size), size);
    }

    private int available(int size) {
        require(size >= 0 && size <= bytes.length - position);
        return size;
    }

    private int advance(int size) {
        int start = position;
        position += available(size);
        return start;
    }

    void descend() {
        require(++depth <= CodecOutput.MAX_DEPTH);
    }

    void ascend() {
        depth--;
    }

    /** Numbers an object whose fields are still to be read. */
    int begin(Object object) {
        objects.add(object);
        return objects.size() - 1;
    }

    void end(int number, Object resolved) {
        objects.set(number, resolved);
        complete.set(number);
    }

    Object getBackReference() {
        int number = getSmallNumber();
        backReferences++;
        cyclic |= !complete.get(number);
        return objects.get(number);
    }

    /** Grows whenever what is read may lead to an object whose fields are not all set yet. */
    int cycleCount() {
        return cyclic ? backReferences : 0;
    }

    /** Runs a step that calls {@code hashCode} or {@code equals}. In a cycle, it waits until every field is set. */
    void whenComplete(Runnable step) {
        if (cyclic) {
            postponed.add(step);
        } else {
            step.run();
        }
    }

    void finish() {
        require(position == bytes.length);
        postponed.forEach(Runnable::run);
    }
}
