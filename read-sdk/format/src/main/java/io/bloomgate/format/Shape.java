package io.bloomgate.format;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import java.util.List;

/**
 * The geometry of a filter's bits. Each segment has the bits of a Guava {@code BloomFilter} of the keys routed to it.
 *
 * @param segments in each partition
 * @param bits in each segment, a multiple of 64
 * @param hashes bits set for each key
 */
public record Shape(int segments, int bits, int hashes) {
    public static final int MAX_SEGMENT_BITS = 8 << 20;

    private static final double LN2 = Math.log(2);

    public Shape {
        checkArgument(segments > 0 && hashes > 0, "a shape needs a segment and a hash");
        checkArgument(bits > 0 && bits <= MAX_SEGMENT_BITS && bits % Long.SIZE == 0, "bad segment size %s", bits);
    }

    /** The smallest shape that stays within the false-positive rate until it holds {@code capacity} keys. */
    public static Shape sized(long capacity, double rate) {
        checkArgument(capacity > 0 && rate > 0 && rate < 1, "bad capacity or rate");
        int segments = (int) Math.max(1, optimalBits(capacity / Layout.PARTITIONS, rate) / MAX_SEGMENT_BITS);
        while (optimalBits(keysPerSegment(capacity, segments), rate) > MAX_SEGMENT_BITS) {
            segments++;
        }
        long words = (optimalBits(keysPerSegment(capacity, segments), rate) + Long.SIZE - 1) / Long.SIZE;
        return new Shape(segments, (int) words * Long.SIZE, (int) Math.max(1, Math.round(-Math.log(rate) / LN2)));
    }

    /** Routing is random, so a segment is sized for four standard deviations above its share. */
    public static long keysPerSegment(long capacity, int segments) {
        double share = (double) capacity / Layout.PARTITIONS / segments;
        return (long) Math.ceil(share + 4 * Math.sqrt(share));
    }

    private static long optimalBits(long keys, double rate) {
        return (long) (-keys * Math.log(rate) / (LN2 * LN2));
    }

    public static Shape parse(String text) {
        List<String> parts = Splitter.on(':').splitToList(text);
        return new Shape(
                Integer.parseInt(parts.get(0)), Integer.parseInt(parts.get(1)), Integer.parseInt(parts.get(2)));
    }

    public String text() {
        return segments + ":" + bits + ":" + hashes;
    }

    /** The key's segment within its partition. */
    public int segment(KeyHash key) {
        return (int) (((key.first() >>> 32) * segments) >>> 32);
    }

    /** The key's {@code nth} bit, as Guava's strategy {@code MURMUR128_MITZ_64} places it. */
    public int bit(KeyHash key, int nth) {
        return (int) (((key.first() + nth * key.second()) & Long.MAX_VALUE) % bits);
    }

    public long totalBytes() {
        return (long) Layout.PARTITIONS * segments * (bits / Byte.SIZE);
    }
}
