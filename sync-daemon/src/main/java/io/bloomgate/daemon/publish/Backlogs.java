package io.bloomgate.daemon.publish;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The limits on the changed keys that wait for Redis, which all filters of a leader share.
 *
 * @param mostAtOnce a partition with more changed keys than this, within a second or so, defers their evictions
 * @param freeBytes the heap that is left for waiting keys. It is negative while partitions live on their own shares.
 */
public record Backlogs(int mostAtOnce, AtomicLong freeBytes) {
    /** Evicting this many rows in each of a filter's partitions takes Redis about a tenth of a second. */
    private static final int MOST_AT_ONCE = 512;

    private static final int HEAP_SHARE_DIVISOR = 8;

    public Backlogs() {
        this(MOST_AT_ONCE, new AtomicLong(Runtime.getRuntime().maxMemory() / HEAP_SHARE_DIVISOR));
    }
}
