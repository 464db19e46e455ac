package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The bytes of one value as they are written. {@link CodecInput} reads them. */
final class CodecOutput {
    static final int MAX_DEPTH = 1_000;
    private static final int MAX_MEBIBYTES = 256;

    /** A point to {@link #rewind} to. */
    record Mark(int position, int objects, int depth) {}

    private final IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();
    private ByteBuffer buffer = ByteBuffer.allocate(256);
    private int depth;

    static boolean hasLoneSurrogate(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && Character.isBmpCodePoint(text.codePointAt(i++))) {
                return true;
            }
        }
        return false;
    }

    void putByte(int value) {
        reserve(1).put((byte) value);
    }

    void putBoolean(boolean value) {
        putByte(value ? 1 : 0);
    }

    void putInt(int value) {
        reserve(Integer.BYTES).putInt(value);
    }

    void putLong(long value) {
        reserve(Long.BYTES).putLong(value);
    }

    /** Seven bits to a byte, so that a small number of either sign is short. */
    void putNumber(long value) {
        long rest = (value << 1) ^ (value >> 63);
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            putByte((int) (rest | 0x80));
        }
        putByte((int) rest);
    }

    void putBytes(byte[] bytes) {
        putArray(bytes.length, 1).put(bytes);
    }

    /** As UTF-8 if that is faithful, and otherwise as UTF-16, which a negative length announces. */
    void putString(String text) {
        if (hasLoneSurrogate(text)) {
            putNumber(-1);
            putArray(text.length(), Character.BYTES).asCharBuffer().put(text);
        } else {
            putBytes(text.getBytes(UTF_8));
        }
    }

    /** Writes an array's length, and returns the space for its elements. */
    ByteBuffer putArray(int length, int elementBytes) {
        putNumber(length);
        long size = (long) length * elementBytes;
        int start = reserve(size).position();
        buffer.position(start + (int) size);
        return buffer.slice(start, (int) size);
    }

    private ByteBuffer reserve(long bytes) {
        if (bytes > buffer.remaining()) {
            long needed = buffer.position() + bytes;
            long limit = (long) MAX_MEBIBYTES << 20;
            if (needed > limit) {
                throw new CodecRefusal("takes the value past " + MAX_MEBIBYTES + " MiB");
            }
            buffer = ByteBuffer.allocate((int) Math.min(limit, Math.max(needed + 256, 2L * buffer.capacity())))
                    .put(buffer.flip());
        }
        return buffer;
    }

    void descend() {
        if (++depth > MAX_DEPTH) {
            throw new CodecRefusal("is nested more than " + MAX_DEPTH + " deep, or contains itself");
        }
    }

    void ascend() {
        depth--;
    }

    /** Numbers an object, so that a later mention of it, as in a cycle, can refer back. */
    void remember(Object object) {
        numbers.put(object, numbers.size());
    }

    @Nullable
    Integer numberOf(Object object) {
        return numbers.get(object);
    }

    Map<Integer, Object> objectsByNumber() {
        Map<Integer, Object> objects = new HashMap<>();
        numbers.forEach((object, number) -> objects.put(number, object));
        return objects;
    }

    Mark mark() {
        return new Mark(buffer.position(), numbers.size(), depth);
    }

    void rewind(Mark mark) {
        buffer.position(mark.position());
        if (numbers.size() > mark.objects()) {
            numbers.values().removeIf(number -> number >= mark.objects());
        }
        depth = mark.depth();
    }

    byte[] toBytes() {
        return Arrays.copyOf(buffer.array(), buffer.position());
    }
}
