package io.bloomgate.format;

import java.util.Collections;
import java.util.List;

/**
 * Names one state of a partition. Within an epoch, a state knows all that the states with lower counters knew.
 *
 * @param epoch new whenever a daemon takes or repairs the partition; its high half is new whenever a daemon becomes the
 *     leader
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

    /** Whether what was read at this stamp reflects every change that a fence with the given stamp stands for. */
    public boolean covers(Stamp fence) {
        return fence.epoch != 0 && epoch == fence.epoch && counter >= fence.counter;
    }

    /** The hex digits that all epochs of this one's leader begin with, in a partition's state. */
    public static String leaderText(long epoch) {
        return epoch >>> 32 == 0 ? "" : Long.toHexString(epoch >>> 32);
    }

    public static boolean sameLeader(long epoch, long other) {
        return epoch >>> 32 == other >>> 32;
    }
}
