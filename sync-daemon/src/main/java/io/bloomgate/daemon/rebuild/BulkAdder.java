package io.bloomgate.daemon.rebuild;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * Sets a scan's bits on a second thread, and notes the keys that the old generation lacks. Keys are gathered by
 * segment, because one segment fits in the processor's cache and a whole filter does not.
 */
final class BulkAdder implements AutoCloseable {
    private static final int MAX_GATHERED_KEYS = 1 << 21;

    /** With this ratio, a batch sets a few dozen bits in each line of the processor's cache. */
    private static final int BITS_PER_GATHERED_KEY = 256;

    private static final int MAX_LACKING = 100_000;

    private final Generation next;
    private final @Nullable Generation old;
    private final long[][] batches;
    private final int[] lengths;
    private final ExecutorService worker = Executors.newSingleThreadExecutor(new ThreadFactoryBuilder()
            .setNameFormat("bloomgate-bits")
            .setDaemon(true)
            .build());
    private final Deque<CompletableFuture<?>> underWay = new ArrayDeque<>();
    private final List<KeyHash> lacking = new ArrayList<>();
    private long allLacking;

    BulkAdder(Generation next, @Nullable Generation old) {
        this.next = next;
        this.old = old;
        int segments = Layout.PARTITIONS * next.shape().segments();
        batches = new long[segments]
                [2 * Math.max(1, Math.min(next.shape().bits() / BITS_PER_GATHERED_KEY, MAX_GATHERED_KEYS / segments))];
        lengths = new int[segments];
    }

    void add(KeyHash key) {
        int segment = next.segmentOf(key);
        long[] batch = batches[segment];
        batch[lengths[segment]++] = key.first();
        batch[lengths[segment]++] = key.second();
        if (lengths[segment] == batch.length) {
            handOver(segment);
        }
    }

    /** Waits until all keys are in. Returns those that the old generation lacked, up to a limit. */
    List<KeyHash> finish() {
        for (int segment = 0; segment < batches.length; segment++) {
            handOver(segment);
        }
        underWay.forEach(CompletableFuture::join);
        return lacking;
    }

    /** How many keys the old generation lacked, with no limit. Call this after {@link #finish}. */
    long allLacking() {
        return allLacking;
    }

    private void handOver(int segment) {
        long[] batch = batches[segment];
        int length = lengths[segment];
        batches[segment] = new long[batch.length];
        lengths[segment] = 0;
        underWay.add(CompletableFuture.runAsync(() -> apply(segment, batch, length), worker));
        // The segments fill at about the same time, so there must be room for a batch of each.
        if (underWay.size() > batches.length) {
            underWay.remove().join();
        }
    }

    private void apply(int segment, long[] batch, int length) {
        next.addAll(segment, batch, length);
        if (old != null) {
            old.findLacking(batch, length, key -> {
                if (allLacking++ < MAX_LACKING) {
                    lacking.add(key);
                }
            });
        }
    }

    @Override
    public void close() {
        worker.shutdownNow();
    }
}
