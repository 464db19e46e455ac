package io.bloomgate.daemon.filter;

import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Shape;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/**
 * One build of a filter's bits, in memory. The scan and the stream add to it at the same time. Each segment is its own
 * lock.
 */
public final class Generation {
    private static final int KEYS_SINCE_SCAN_SHARE_DIVISOR = 8;
    private static final int WORD_SHIFT = 6;

    private final long id;
    private final long capacity;
    private final Shape shape;
    /** 2^64 divided by the bits of a segment. */
    private final long reciprocal;

    private final long[][] segments;
    private final LongAdder keys;
    private final KeysSinceScan keysSinceScan;
    private volatile long scannedRows;
    private volatile Instant finishedAt = Instant.EPOCH;
    private volatile long buildMillis;

    public Generation(long id, long capacity, Shape shape) {
        this(
                id,
                capacity,
                shape,
                new long[Layout.PARTITIONS * shape.segments()][shape.bits() / Long.SIZE],
                new LongAdder());
    }

    private Generation(long id, long capacity, Shape shape, long[][] segments, LongAdder keys) {
        this.id = id;
        this.capacity = capacity;
        this.shape = shape;
        this.reciprocal = Long.divideUnsigned(-1L, shape.bits());
        this.segments = segments;
        this.keys = keys;
        keysSinceScan = new KeysSinceScan(shape.totalBytes() / KEYS_SINCE_SCAN_SHARE_DIVISOR);
    }

    /** A generation that another daemon has built. Its segments must be {@linkplain #load loaded} next. */
    public static Generation inherited(long id, Build build, Shape shape) {
        Generation copy = new Generation(id, build.capacity(), shape);
        copy.keys.add(build.keys());
        copy.finishScan(build.keys(), build.finishedAt(), build.millis());
        copy.keysSinceScan.forget();
        return copy;
    }

    /** A generation with every bit set, for {@code gate=false}. Readers then need no special case for it. */
    public static Generation open(long id) {
        Generation open = new Generation(id, Sizing.OPEN.capacity(), Sizing.OPEN.shape());
        for (long[] words : open.segments) {
            Arrays.fill(words, -1L);
        }
        open.keysSinceScan.forget();
        open.finishScan(0, Instant.now(), 0);
        return open;
    }

    /** A new generation that shares this one's bits, for a partial rebuild. */
    Generation successor(long nextId) {
        Generation next = new Generation(nextId, capacity, shape, segments, keys);
        next.keysSinceScan.forget();
        return next;
    }

    /** Replaces a segment with its bytes from Redis. */
    public void load(int partition, int segment, byte[] bytes) {
        long[] words = segments[partition * shape.segments() + segment];
        synchronized (words) {
            ByteBuffer.wrap(bytes).asLongBuffer().get(words);
        }
    }

    public void add(KeyHash key) {
        long[] words = segments[segmentOf(key)];
        synchronized (words) {
            keys.add(set(words, key) ? 1 : 0);
        }
    }

    /** Adds keys of one {@linkplain #segmentOf segment}, each given as the two halves of its hash. */
    public void addAll(int segment, long[] halves, int length) {
        long[] words = segments[segment];
        int added = 0;
        synchronized (words) {
            for (int at = 0; at < length; at += 2) {
                added += set(words, new KeyHash(halves[at], halves[at + 1])) ? 1 : 0;
            }
        }
        keys.add(added);
    }

    public boolean mightContain(KeyHash key) {
        long[] words = segments[segmentOf(key)];
        synchronized (words) {
            return has(words, key);
        }
    }

    /** Reports each key that this generation lacks. Keys are given as for {@link #addAll}, but of any segment. */
    public void findLacking(long[] halves, int length, Consumer<KeyHash> lacking) {
        for (int at = 0; at < length; at += 2) {
            KeyHash key = new KeyHash(halves[at], halves[at + 1]);
            // Bits are never unset, so a read without the lock can only miss one. A miss is checked under the lock.
            if (!has(segments[segmentOf(key)], key) && !mightContain(key)) {
                lacking.accept(key);
            }
        }
    }

    /** A segment's bytes for Redis. They include every key whose {@link #add} has returned. */
    public byte[] bytes(int partition, int segment) {
        long[] words = segments[partition * shape.segments() + segment];
        ByteBuffer bytes = ByteBuffer.allocate(words.length * Long.BYTES);
        synchronized (words) {
            bytes.asLongBuffer().put(words);
        }
        return bytes.array();
    }

    /** The index of the key's segment, counted across all partitions. */
    public int segmentOf(KeyHash key) {
        return key.partition() * shape.segments() + shape.segment(key);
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

    /** The number of distinct keys added, deleted ones too. A key that was a false positive is not counted. */
    public long keys() {
        return keys.sum();
    }

    public KeysSinceScan keysSinceScan() {
        return keysSinceScan;
    }

    public long scannedRows() {
        return scannedRows;
    }

    public void finishScan(long rows, Instant at, long millis) {
        scannedRows = rows;
        finishedAt = at;
        buildMillis = millis;
    }

    public Build build() {
        return new Build(capacity, keys(), finishedAt, buildMillis);
    }

    /** Returns whether any bit was new. */
    private boolean set(long[] words, KeyHash key) {
        long changed = 0;
        for (int nth = 0; nth < shape.hashes(); nth++) {
            int bit = bit(key, nth);
            changed |= mask(bit) & ~words[bit >>> WORD_SHIFT];
            words[bit >>> WORD_SHIFT] |= mask(bit);
        }
        return changed != 0;
    }

    private boolean has(long[] words, KeyHash key) {
        for (int nth = 0; nth < shape.hashes(); nth++) {
            int bit = bit(key, nth);
            if ((words[bit >>> WORD_SHIFT] & mask(bit)) == 0) {
                return false;
            }
        }
        return true;
    }

    /** Equal to {@link Shape#bit}, whose division would take most of the time of adding a key. */
    private int bit(KeyHash key, int nth) {
        long position = (key.first() + nth * key.second()) & Long.MAX_VALUE;
        // The quotient may be one too small. The sign bit corrects that with no branch to mispredict.
        int bit = (int) position - ((int) Math.multiplyHigh(position, reciprocal) + 1) * shape.bits();
        return bit + ((bit >> 31) & shape.bits());
    }

    /** Redis numbers bits from the most significant. */
    private static long mask(int bit) {
        return Long.MIN_VALUE >>> bit;
    }
}
