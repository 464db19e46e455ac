package io.bloomgate.daemon.rebuild;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.filter.Sizing;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.redis.RedisShard;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Shape;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses a new generation before its scan if the heap or Redis could not hold it beside the rest. */
public final class MemoryAdmission {
    public static final int MAX_SCANS = 2;

    private static final Logger LOG = LoggerFactory.getLogger(MemoryAdmission.class);
    private static final long MIB = 1 << 20;
    private static final double MAX_SHARE_OF_HEAP = 0.8;
    private static final long HEAP_BESIDES_BITS = 300 * MIB;
    /** The heap that a verify's copy must leave free; and the least that a rebuild during a verify must. */
    private static final long KEPT_FROM_COPY = 200 * MIB;

    private static final long LEAST_FREE = 64 * MIB;
    private static final long LEAST_COPY = 8 * MIB;
    private static final int MAX_PASSES = 4;

    /** Trying again will not help until the operator has acted, or rows have gone. */
    static final class TooLarge extends Refusal {
        private static final long serialVersionUID = 1L;

        TooLarge(Sizing next, String why) {
            super("A filter for " + next.capacity() + " keys takes "
                    + Footprint.text(next.shape().totalBytes()) + ". " + why);
        }
    }

    private final RedisLink redis;
    private final Supplier<List<? extends Rebuildable>> filters;

    @GuardedBy("this")
    private final Map<Rebuildable, Long> building = new HashMap<>();

    @GuardedBy("this")
    private long lent;

    /** {@code filters}: all that share the heap. */
    public MemoryAdmission(RedisLink redis, Supplier<List<? extends Rebuildable>> filters) {
        this.redis = redis;
        this.filters = filters;
    }

    /** Whether filters of these sizes can all serve while any one is rebuilt. */
    public static boolean fitsHeap(List<Long> sizes, long heap) {
        return sum(sizes) + largest(sizes, 1) <= heap * MAX_SHARE_OF_HEAP;
    }

    /** The heap to advise. For one filter, that is 2.5 times its size plus 300 MiB. */
    public static long advisedHeapMebibytes(List<Long> sizes) {
        return ((long) ((sum(sizes) + largest(sizes, MAX_SCANS)) / MAX_SHARE_OF_HEAP) + HEAP_BESIDES_BITS) / MIB;
    }

    /** Holds the generation's room on the heap until {@link #release}. */
    void reserve(Rebuildable filter, Sizing next) {
        reserveHeap(filter, next);
        checkRedis(filter, next);
    }

    synchronized void release(Rebuildable filter) {
        building.remove(filter);
    }

    private synchronized void reserveHeap(Rebuildable filter, Sizing next) {
        release(filter);
        long heap = Runtime.getRuntime().maxMemory();
        long size = next.shape().totalBytes();
        List<Long> afterwards = new ArrayList<>(List.of(size));
        others(filter).forEach(other -> afterwards.add(servingBytes(other)));
        long now = sum(servingSizes()) + size;
        // A filter that fits now, but would leave no room to rebuild it, is refused too.
        if (Math.max(now, sum(afterwards) + size) > heap * MAX_SHARE_OF_HEAP) {
            throw new TooLarge(
                    next,
                    "The heap of " + Footprint.text(heap) + " cannot hold two generations of it"
                            + (filters.get().size() > 1 ? " beside the other filters" : "")
                            + ". Start the daemon with JAVA_OPTS=-Xmx" + advisedHeapMebibytes(afterwards)
                            + "m, or lower the capacity, or raise the false-positive rate.");
        }
        now += sum(building.values());
        if (now > heap * MAX_SHARE_OF_HEAP || (lent > LEAST_COPY && now + lent > heap - LEAST_FREE)) {
            throw new Refusal("The heap has no room for a new generation until another rebuild or a verify has ended.");
        }
        building.put(filter, size);
    }

    /** Cached entries do not count: they expire or are evicted, and the upload is tried again from memory. */
    private void checkRedis(Rebuildable filter, Sizing next) {
        List<Footprint> footprints = new ArrayList<>();
        footprints.add(new Footprint(filter.spec().layout(), next.shape()));
        others(filter)
                .forEach(other -> other.state()
                        .serving()
                        .ifPresent(bits ->
                                footprints.add(new Footprint(other.spec().layout(), bits.shape()))));
        try {
            for (RedisShard shard : redis.shards().join()) {
                RedisShard.Memory memory = shard.memory().join();
                long needed = Footprint.peakOn(shard, footprints);
                if (!memory.couldHold(needed)) {
                    throw new TooLarge(next, Footprint.tooLargeFor(shard, memory, needed));
                }
            }
        } catch (CompletionException e) {
            LOG.debug("Redis does not tell its memory, so the rebuild goes ahead.", e);
        }
    }

    /** Reserves heap for a verify's copy, leaving room for rebuilds. Returns how many partitions fit. */
    public synchronized int lendForCopy(Shape shape) {
        List<Long> sizes = servingSizes();
        long spare = Runtime.getRuntime().maxMemory()
                - KEPT_FROM_COPY
                - sum(sizes)
                - Math.max(largest(sizes, MAX_SCANS), sum(building.values())) * 11 / 10;
        long partitionBytes = shape.totalBytes() / Layout.PARTITIONS;
        int partitions = (int) Math.min(Layout.PARTITIONS, Math.max(LEAST_COPY, spare) / partitionBytes);
        if (partitions * MAX_PASSES < Layout.PARTITIONS) {
            throw new Refusal("The heap has too little to spare for a copy of the bits. Start the daemon with"
                    + " JAVA_OPTS=-Xmx" + (advisedHeapMebibytes(sizes) + shape.totalBytes() / MAX_PASSES / MIB) + "m.");
        }
        lent = partitions * partitionBytes;
        return partitions;
    }

    public synchronized void takeCopyBack() {
        lent = 0;
    }

    private Stream<? extends Rebuildable> others(Rebuildable filter) {
        return filters.get().stream().filter(other -> !other.equals(filter));
    }

    private List<Long> servingSizes() {
        return filters.get().stream().map(MemoryAdmission::servingBytes).toList();
    }

    private static long servingBytes(Rebuildable filter) {
        return filter.state().serving().map(bits -> bits.shape().totalBytes()).orElse(0L);
    }

    private static long largest(List<Long> sizes, int count) {
        return sum(sizes.stream().sorted(Comparator.reverseOrder()).limit(count).toList());
    }

    private static long sum(Collection<Long> sizes) {
        return sizes.stream().mapToLong(Long::longValue).sum();
    }
}
