package io.bloomgate.format;

import com.google.common.io.ByteArrayDataOutput;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * The version of a partition. Within an epoch, a higher counter includes all changes of the lower ones.
 *
 * @param epoch new whenever a daemon claims or repairs the partition; its high half is new whenever a daemon becomes
 *     the leader
 * @param counter goes up with each of the daemon's writes
 */
public record Stamp(long epoch, long counter) {
    /** The stamp of a partition that no daemon has written, or that a fence does not confirm. */
    public static final Stamp NONE = new Stamp(0, 0);

    /** The stamps of a fence that confirms no partition. */
    public static final List<Stamp> NONE_AT_ALL = Collections.nCopies(Layout.PARTITIONS, NONE);

    public static Stamp parse(String epoch, String counter) {
        return epoch.isEmpty() ? NONE : new Stamp(Long.parseUnsignedLong(epoch, 16), Long.parseLong(counter));
    }

    /** True if data read at this stamp includes every change up to the fence's stamp. */
    public boolean covers(Stamp fence) {
        return fence.epoch != 0 && epoch == fence.epoch && counter >= fence.counter;
    }

    /** The epoch's high half in hex. All epochs of one leader begin with these digits. */
    public static String leaderText(long epoch) {
        return epoch >>> 32 == 0 ? "" : Long.toHexString(epoch >>> 32);
    }

    public static boolean sameLeader(long epoch, long other) {
        return epoch >>> 32 == other >>> 32;
    }

    static void write(Map<Integer, Stamp> byPartition, ByteArrayDataOutput out) {
        out.writeByte(byPartition.size());
        byPartition.forEach((partition, stamp) -> {
            out.writeByte(partition);
            out.writeLong(stamp.epoch());
            out.writeLong(stamp.counter());
        });
    }

    static Map<Integer, Stamp> readByPartition(ByteBuffer in) {
        Map<Integer, Stamp> stamps = new TreeMap<>();
        for (int left = in.get(); left > 0; left--) {
            stamps.put(Objects.checkIndex(in.get(), Layout.PARTITIONS), new Stamp(in.getLong(), in.getLong()));
        }
        return stamps;
    }
}
