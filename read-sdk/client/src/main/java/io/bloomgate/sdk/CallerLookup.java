package io.bloomgate.sdk;

import io.bloomgate.sdk.internal.cache.CallerBatch;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * One read whose loader runs on the calling thread, with its thread-locals and its transaction. It is meant for
 * frameworks, is made by {@link Lookup#onThisThread}, and is not thread-safe.
 *
 * <p>The load limit and the one load for each key hold as for other reads. The deadline covers the wait for them, but
 * not the loader's own run. The caller that ran the loader gets the very object that it gave, or the very exception;
 * other calls never get that exception. Within another loader, it shows every commit from before that loader began. A
 * value that cannot be encoded is not stored, and that is logged.
 */
public interface CallerLookup<V> {
    /**
     * Says that the loader reads through a transaction or session that is open already, and that has written nothing.
     * What it finds is stored only if the key has not changed since that began, and that is at most ten seconds ago.
     *
     * <p>This caller may hold a connection that other loads need. So it waits for none of them while one is waiting for
     * a connection, or for over half the deadline, and then runs its loader outside the load limit.
     *
     * @param nanoTime a {@link System#nanoTime} from before it began
     */
    CallerLookup<V> inSnapshotSince(long nanoTime);

    /** A result that fails this test is not stored, and is given to no other call. */
    CallerLookup<V> storeIf(Predicate<Optional<V>> test);

    /**
     * A result that passes this test is stored like any other, but does not prove that the key has a row. So the loader
     * may give it for a key that is not in the filter. Without this, only an empty collection, zero and false are such.
     */
    CallerLookup<V> provesNoRowIf(Predicate<? super V> test);

    /** Says that a loader on another thread waits for this read, which must then not wait for the load limit. */
    CallerLookup<V> withinLoad();

    /** Says that the loader may hand its queries to other threads, where they cannot be told from others. */
    CallerLookup<V> usingOtherThreads();

    /**
     * For a key that is not in the filter, if the loader must run all the same. Asks neither the filter nor the cache,
     * and stores nothing. The loader only waits for its turn under the load limit.
     */
    CallerLookup<V> uncached();

    /**
     * For a thread that must not block. It begins the read, and runs {@code next} once {@link #get} need not wait. That
     * is at once for a row in this process's memory, and otherwise on a thread of the SDK, which may block.
     *
     * @param next calls {@code get}; if it does not, the read is dropped
     */
    <T> CompletableFuture<T> whenReady(Supplier<CompletableFuture<T>> next);

    /**
     * Blocks until there is an answer, or the loader has returned its stage. Unless that is still under way, the result
     * is complete. It fails with what the loader threw; the other exceptions of {@link GatedCache#get(Object)} are
     * thrown.
     */
    CompletableFuture<Optional<V>> get(Callable<? extends CompletionStage<Optional<V>>> loader);

    /**
     * The value, if this process's memory has one that {@link #get} would give and that passes the test. It never
     * blocks. If it is empty, nothing has been counted or begun.
     */
    Optional<V> getIfNear(Predicate<? super V> test);

    /**
     * After {@link #get}: whether the filter said that no row has the key. If not, an empty result is what some loader
     * gave.
     */
    boolean wasDenied();

    /**
     * Like {@link #get}, for up to 10,000 distinct reads of one cache, which share a fence and a deadline. Those that
     * miss go to the loader together, on the primary, except any that another call is already loading.
     * {@link #uncached}, {@link #withinLoad} and {@link #usingOtherThreads} do not apply.
     *
     * @param loader is given positions in {@code lookups}, and returns a result for each; what it throws is thrown
     * @return a result for each of {@code lookups}
     */
    static <V> List<Optional<V>> getAll(
            List<CallerLookup<V>> lookups, Function<List<Integer>, List<Optional<V>>> loader) {
        return CallerBatch.read(lookups, loader);
    }
}
