package io.bloomgate.format;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One write that Redis has acknowledged. It takes a partition from any counter since {@code from} to {@code stamp}.
 *
 * @param shape null if no bits were set, because this daemon has uploaded none to the partition
 * @param clears whether any entry may have gone, because all were cleared or too many were evicted to name them
 * @param added the keys whose bits were set and whose entries were evicted
 * @param evicted the keys whose entries were evicted, with no bit set
 * @param changedAt in the {@link Tables} filter, the time of these changes on the daemon's clock; otherwise zero
 */
public record Step(
        int partition,
        long from,
        Stamp stamp,
        @Nullable Shape shape,
        boolean clears,
        List<KeyHash> added,
        List<KeyHash> evicted,
        long changedAt) {
    private static final int CLEARS = 1;
    private static final int HAS_TIME = 2;
    private static final int FIXED_BYTES = 2 + 3 * Long.BYTES + 5 * Integer.BYTES;

    /** The size of this step in a message. */
    public int bytes() {
        return FIXED_BYTES + (changedAt == 0 ? 0 : Long.BYTES) + 2 * Long.BYTES * (added.size() + evicted.size());
    }

    void write(ByteBuffer out) {
        out.put((byte) partition).putLong(from).putLong(stamp.epoch()).putLong(stamp.counter());
        out.putInt(shape == null ? 0 : shape.segments())
                .putInt(shape == null ? 0 : shape.bits())
                .putInt(shape == null ? 0 : shape.hashes());
        out.put((byte) ((clears ? CLEARS : 0) | (changedAt == 0 ? 0 : HAS_TIME)));
        for (List<KeyHash> keys : List.of(added, evicted)) {
            out.putInt(keys.size());
            keys.forEach(key -> out.putLong(key.first()).putLong(key.second()));
        }
        if (changedAt != 0) {
            out.putLong(changedAt);
        }
    }

    static Step read(ByteBuffer in) {
        int partition = Objects.checkIndex(in.get(), Layout.PARTITIONS);
        long from = in.getLong();
        Stamp stamp = new Stamp(in.getLong(), in.getLong());
        int segments = in.getInt();
        int bits = in.getInt();
        int hashes = in.getInt();
        Shape shape = segments == 0 ? null : new Shape(segments, bits, hashes);
        int flags = in.get();
        return new Step(
                partition,
                from,
                stamp,
                shape,
                (flags & CLEARS) != 0,
                keys(in),
                keys(in),
                (flags & HAS_TIME) == 0 ? 0 : in.getLong());
    }

    private static List<KeyHash> keys(ByteBuffer in) {
        List<KeyHash> keys = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
            keys.add(new KeyHash(in.getLong(), in.getLong()));
        }
        return keys;
    }
}
