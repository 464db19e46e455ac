package io.bloomgate.spring;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.KeyTypeException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one cache's evictions. If Redis fails one, the caller's write still succeeds, and the eviction is retried each
 * second. When too many are waiting, the whole cache is cleared in place of further ones.
 */
final class Evictions {
    private static final Logger LOG = LoggerFactory.getLogger(Evictions.class);
    private static final int MAX_WAITING = 10_000;
    private static final Object ALL_ROWS = new Object();
    private static final Executor IN_A_SECOND = CompletableFuture.delayedExecutor(
            1,
            SECONDS,
            Executors.newCachedThreadPool(new ThreadFactoryBuilder()
                    .setNameFormat("bloomgate-evictions")
                    .setDaemon(true)
                    .build()));

    /** The number tells it from a later eviction of the same row, which a retry that is under way does not cover. */
    private record Waiting(Runnable eviction, long number) {}

    private final String cache;
    private final Runnable clearing;
    private final Map<Object, Waiting> byRow = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();
    private final AtomicBoolean isRetrying = new AtomicBoolean();

    Evictions(String cache, Runnable clearing) {
        this.cache = cache;
        this.clearing = clearing;
    }

    void clear() {
        run(ALL_ROWS, clearing);
    }

    /** @param row equal for all evictions of one key */
    void run(Object row, Runnable eviction) {
        try {
            eviction.run();
        } catch (KeyTypeException misfit) {
            throw misfit;
        } catch (BloomgateException e) {
            postpone(row, eviction, e);
        }
    }

    private void postpone(Object row, Runnable eviction, BloomgateException cause) {
        boolean isFull = byRow.size() >= MAX_WAITING && !byRow.containsKey(row);
        byRow.put(isFull ? ALL_ROWS : row, new Waiting(isFull ? clearing : eviction, numbers.incrementAndGet()));
        if (isRetrying.compareAndSet(false, true)) {
            LOG.warn("Cache '{}' keeps its evictions until Redis takes them: {}", cache, cause.getMessage());
            IN_A_SECOND.execute(this::retry);
        }
    }

    /** Whether Redis may still hold an entry of the row that this process has evicted. */
    boolean isWaiting(Object row) {
        return !byRow.isEmpty() && (byRow.containsKey(row) || byRow.containsKey(ALL_ROWS));
    }

    /** Makes the row's waiting eviction now, or throws, so that it cannot end a value that is about to be put. */
    void finishWaiting(Object row) {
        if (isWaiting(row)) {
            finish(ALL_ROWS);
            finish(row);
        }
    }

    private synchronized void finish(Object row) {
        Waiting waiting = byRow.get(row);
        if (waiting != null) {
            runOrDrop(waiting.eviction());
            byRow.remove(row, waiting);
        }
    }

    private void retry() {
        try {
            byRow.keySet().forEach(this::finish);
        } catch (BloomgateException stillDown) {
            LOG.debug("Cache '{}' could not evict yet.", cache, stillDown);
        }
        isRetrying.set(false);
        if (!byRow.isEmpty() && isRetrying.compareAndSet(false, true)) {
            IN_A_SECOND.execute(this::retry);
        }
    }

    private void runOrDrop(Runnable eviction) {
        try {
            eviction.run();
        } catch (KeyTypeException | IllegalStateException hopeless) {
            LOG.warn("Cache '{}' gives an eviction up: {}", cache, hopeless.getMessage());
        }
    }
}
