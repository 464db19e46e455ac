package io.bloomgate.sdk.internal.feed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.sdk.internal.model.Slot;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a filter's bits in this process, for as many partitions as {@code mirrorBytes} allows.
 *
 * <p>A partition's copy begins empty at some step of the feed, and adds the keys of every later step. Its segments are
 * fetched meanwhile and merged in, if they are of the same epoch and no older than the start of that first step. A
 * complete copy has a stamp, which must cover a fence just as Redis's must. So a stale copy does no harm.
 */
public final class Mirror {
    private final Layout filter;
    private final RedisPort redis;

    /** The memory that is left for all of this process's copies of filters. */
    private final AtomicLong freeBytes;

    private final AtomicReferenceArray<@Nullable Copy> copies = new AtomicReferenceArray<>(Layout.PARTITIONS);

    @GuardedBy("this")
    private final Set<Copy> incomplete = new LinkedHashSet<>();

    @GuardedBy("this")
    private boolean fetching;

    private static final class Copy {
        final int partition;
        final String encoding;
        final Shape shape;
        final Stamp first;
        final byte[][] segments;
        volatile Stamp stamp;

        @GuardedBy("this")
        private int fetched;

        volatile boolean complete;

        Copy(Step step, String encoding, Shape shape) {
            this.partition = step.partition();
            this.encoding = encoding;
            this.shape = shape;
            this.first = new Stamp(step.stamp().epoch(), step.from());
            this.stamp = step.stamp();
            this.segments = new byte[shape.segments()][shape.bits() / Byte.SIZE];
        }

        synchronized void apply(Step step) {
            for (KeyHash key : step.added()) {
                for (int nth = 0; nth < shape.hashes(); nth++) {
                    int bit = shape.bit(key, nth);
                    segments[shape.segment(key)][bit / Byte.SIZE] |= mask(bit);
                }
            }
            stamp = step.stamp();
        }

        synchronized int nextSegment() {
            return fetched;
        }

        synchronized void mergeNext(byte[] segment) {
            for (int i = 0; i < segment.length; i++) {
                segments[fetched][i] |= segment[i];
            }
            complete = ++fetched == segments.length;
        }

        /** Needs no lock: bits are only ever set, and a stamp is written after its bits. */
        boolean has(KeyHash key) {
            byte[] segment = segments[shape.segment(key)];
            for (int nth = 0; nth < shape.hashes(); nth++) {
                int bit = shape.bit(key, nth);
                if ((segment[bit / Byte.SIZE] & mask(bit)) == 0) {
                    return false;
                }
            }
            return true;
        }

        private static byte mask(int bit) {
            return (byte) (0x80 >>> (bit % Byte.SIZE));
        }
    }

    public Mirror(Layout filter, RedisPort redis, AtomicLong freeBytes) {
        this.filter = filter;
        this.redis = redis;
        this.freeBytes = freeBytes;
    }

    /** The stamp at which this copy lacks the key; null if it has the key's bits, or cannot tell. */
    @Nullable
    Stamp deniedAt(Slot slot) {
        Copy copy = completeCopy(slot);
        if (copy == null) {
            return null;
        }
        Stamp before = copy.stamp;
        return copy.has(slot.hash()) ? null : before;
    }

    /** True if this has a complete copy of the key's partition, and all the key's bits are set. */
    boolean hasBits(Slot slot) {
        Copy copy = completeCopy(slot);
        return copy != null && copy.has(slot.hash());
    }

    private @Nullable Copy completeCopy(Slot slot) {
        Copy copy = copies.get(slot.hash().partition());
        return copy != null && copy.complete && copy.encoding.equals(slot.encoding()) ? copy : null;
    }

    /** Call {@link #fetchNext} afterwards. {@code continues} is false if a step of this partition has been missed. */
    synchronized void apply(Step step, String encoding, boolean continues) {
        Copy copy = copies.get(step.partition());
        Shape shape = step.shape();
        if (copy != null && (!continues || !copy.shape.equals(shape))) {
            copies.set(step.partition(), null);
            incomplete.remove(copy);
            freeBytes.addAndGet(bytes(copy.shape));
            copy = null;
        }
        if (copy == null && shape != null && tryReserve(bytes(shape))) {
            copy = new Copy(step, encoding, shape);
            copies.set(step.partition(), copy);
        }
        if (copy != null) {
            copy.apply(step);
            if (!copy.complete) {
                incomplete.add(copy);
            }
        }
    }

    private boolean tryReserve(long bytes) {
        return freeBytes.getAndUpdate(free -> free < bytes ? free : free - bytes) >= bytes;
    }

    private static long bytes(Shape shape) {
        return shape.totalBytes() / Layout.PARTITIONS;
    }

    /** Fetches what the copies lack, one segment at a time, so that calls do not queue behind a whole filter. */
    void fetchNext() {
        Copy copy;
        synchronized (this) {
            if (fetching || incomplete.isEmpty()) {
                return;
            }
            fetching = true;
            copy = incomplete.iterator().next();
        }
        redis.run(new ScriptCall(Script.SNAPSHOT)
                        .key(filter.state(copy.partition))
                        .key(filter.segment(copy.partition, copy.nextSegment())))
                .whenComplete((reply, failure) -> {
                    onFetched(copy, reply);
                    fetchNext();
                });
    }

    /** If the fetch failed or does not fit the copy, the partition's next step starts another. */
    private synchronized void onFetched(Copy copy, @Nullable Reply reply) {
        boolean fits = reply != null
                && reply.outcome().equals("ok")
                && Stamp.parse(reply.text(1), reply.text(2)).covers(copy.first)
                && reply.text(3).equals(copy.shape.text());
        if (reply != null && fits) {
            copy.mergeNext(reply.bytes(4));
        }
        if (!fits || copy.complete) {
            incomplete.remove(copy);
        }
        fetching = false;
    }
}
