package io.bloomgate.format;

import static com.google.common.base.Preconditions.checkArgument;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** A key of several columns, in one array. Each part follows its length, so no two tuples run together. */
public final class Tuple {
    public static final int MAX_PARTS = 8;

    private Tuple() {}

    /** A single part is returned as it is, with no length. */
    public static byte[] join(List<byte[]> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        int length = 0;
        for (byte[] part : parts) {
            length += Integer.BYTES + part.length;
        }
        byte[] joined = new byte[length];
        ByteBuffer out = ByteBuffer.wrap(joined);
        for (byte[] part : parts) {
            out.putInt(part.length).put(part);
        }
        return joined;
    }

    /** Joins the parts that the function gives for 0 to {@code count - 1}. */
    public static byte[] join(int count, IntFunction<byte[]> part) {
        List<byte[]> parts = new ArrayList<>(count);
        for (int nth = 0; nth < count; nth++) {
            parts.add(part.apply(nth));
        }
        return join(parts);
    }

    /**
     * The reverse of {@link #join(List)}.
     *
     * @throws IllegalArgumentException if it is not a tuple of that many parts
     */
    public static List<byte[]> split(byte[] tuple, int count) {
        if (count == 1) {
            return List.of(tuple);
        }
        ByteBuffer in = ByteBuffer.wrap(tuple);
        List<byte[]> parts = new ArrayList<>(count);
        while (parts.size() < count) {
            int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
            checkArgument(length >= 0 && length <= in.remaining(), "not a tuple of %s parts", count);
            parts.add(new byte[length]);
            in.get(parts.get(parts.size() - 1));
        }
        return parts;
    }
}
