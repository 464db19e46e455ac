package io.bloomgate.daemon.rebuild;

import io.bloomgate.daemon.redis.RedisShard;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Shape;
import java.util.List;
import java.util.Locale;

/** What a filter's bits take of Redis's memory. */
public record Footprint(Layout layout, Shape shape) {
    /** A partition's old and new bits are both in Redis until it is switched. This many are at a time, at most. */
    private static final int PARTITIONS_SIDE_BY_SIDE = 4;
    /** Redis's allocator has four block sizes between one power of two and the next. */
    private static final int SIZES_PER_DOUBLING = 4;

    private static final int STRING_HEADER_BYTES = 10;

    /** The most bytes that these filters take on one shard, which is during a switch of generations. */
    public static long peakOn(RedisShard shard, List<Footprint> filters) {
        long peak = 0;
        for (Footprint filter : filters) {
            long partitions = shard.partitionsOf(filter.layout);
            peak += (partitions + Math.min(partitions, PARTITIONS_SIDE_BY_SIDE)) * filter.partitionBytes();
        }
        return peak;
    }

    private long partitionBytes() {
        long segment = (long) shape.bits() / Byte.SIZE + STRING_HEADER_BYTES;
        long step = Long.highestOneBit(segment) / SIZES_PER_DOUBLING;
        return shape.segments() * ((segment + step - 1) / step * step);
    }

    public static String tooLargeFor(RedisShard shard, RedisShard.Memory memory, long needed) {
        return shard.name() + " has a maxmemory of " + text(memory.limit()) + ", and the filters' bits need "
                + text(needed) + " there during a switch. Set it to " + (((needed + memory.empty()) >> 20) + 1)
                + "mb plus room for cached entries, or add shards, and run force-rebuild; or lower the"
                + " capacity, or raise the false-positive rate.";
    }

    public static String text(long bytes) {
        return bytes < 10 << 20
                ? String.format(Locale.ROOT, "%,d KiB", bytes >> 10)
                : String.format(Locale.ROOT, "%,d MiB", bytes >> 20);
    }
}
