package io.bloomgate.daemon.publish;

import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/** One build of a filter's bits, in memory. The scan and the stream add to it at the same time. */
public final class Generation {
    private final long id;
    private final long capacity;
    private final Shape shape;
    private final AtomicLongArray[] segments;
    private final LongAdder keys = new LongAdder();

    public Generation(long id, long capacity, Shape shape) {
        this.id = id;
        this.capacity = capacity;
        this.shape = shape;
        segments = new AtomicLongArray[Layout.PARTITIONS * shape.segments()];
        Arrays.setAll(segments, unused -> new AtomicLongArray(shape.bits() / Long.SIZE));
    }

    public void add(KeyHash key) {
        AtomicLongArray words = segment(key.partition(), shape.segment(key));
        boolean isNew = false;
        for (int nth = 0; nth < shape.hashes(); nth++) {
            int bit = shape.bit(key, nth);
            if (!isSet(words, bit)) {
                words.accumulateAndGet(bit / Long.SIZE, mask(bit), (word, mask) -> word | mask);
                isNew = true;
            }
        }
        if (isNew) {
            keys.increment();
        }
    }

    public boolean mightContain(KeyHash key) {
        AtomicLongArray words = segment(key.partition(), shape.segment(key));
        for (int nth = 0; nth < shape.hashes(); nth++) {
            if (!isSet(words, shape.bit(key, nth))) {
                return false;
            }
        }
        return true;
    }

    /** A segment as Redis keeps it. It has every key whose {@link #add} has returned. */
    public byte[] bytes(int partition, int segment) {
        AtomicLongArray words = segment(partition, segment);
        ByteBuffer bytes = ByteBuffer.allocate(words.length() * Long.BYTES);
        for (int i = 0; i < words.length(); i++) {
            bytes.putLong(words.getOpaque(i));
        }
        return bytes.array();
    }

    public long id() {
        return id;
    }

    public Shape shape() {
        return shape;
    }

    public long capacity() {
        return capacity;
    }

    /** The distinct keys added, deleted ones too, short of the few that were false positives. */
    public long keys() {
        return keys.sum();
    }

    private AtomicLongArray segment(int partition, int segment) {
        return segments[partition * shape.segments() + segment];
    }

    private static boolean isSet(AtomicLongArray words, int bit) {
        return (words.getOpaque(bit / Long.SIZE) & mask(bit)) != 0;
    }

    /** Redis numbers bits from the most significant. */
    private static long mask(int bit) {
        return Long.MIN_VALUE >>> bit;
    }
}
