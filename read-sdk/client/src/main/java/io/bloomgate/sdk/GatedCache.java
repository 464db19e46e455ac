package io.bloomgate.sdk;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A thread-safe read-through cache in Redis, usually behind a filter. Build one with {@link Bloomgate#cache}. */
public interface GatedCache<K, V> {
    /**
     * Returns the caller's own copy of the row, from Redis or the loader.
     *
     * <p>On a filter, and without {@link CacheBuilder#tolerateLag}, the result is never empty for a row that was
     * committed before this call and still exists, unless the key predicate refuses its key.
     *
     * @throws OverloadException if it needs a load beyond the cap
     * @throws DeadlineException if it has no answer by the deadline
     * @throws LoaderException if the loader throws
     * @throws KeyTypeException if the key type does not fit the filter's column
     * @throws BloomgateException if the thread is interrupted, whose flag stays set, or the codec fails
     * @throws IllegalArgumentException if the key is longer than 1 MiB
     */
    Optional<V> get(K key);

    /**
     * Like {@link #get}, but holds no thread while it waits. The future completes by the deadline, on a thread of the
     * SDK, with the exceptions that {@code get} throws. Cancelling it affects no other caller.
     */
    CompletableFuture<Optional<V>> getAsync(K key);

    /**
     * Drops this cache's entries for the key, under every spelling and in all processes, and keeps a load that is under
     * way from being stored. On a filter, the daemon does this for every write to the table; call it when a value also depends on something else.
     *
     * @throws BloomgateException if Redis did not confirm it
     */
    void invalidate(K key);
}
