package io.bloomgate.sdk;

import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A thread-safe read-through cache in Redis, usually behind a filter. Build one with {@link Bloomgate#cache}. */
public interface GatedCache<K, V> {
    /**
     * Returns the row, from the cache or the loader. Unless it is immutable, it is the caller's own copy.
     *
     * <p>On a filter, and without {@link CacheBuilder#tolerateLag}, the result is never empty for a row that was
     * committed before this call and still exists, unless the key predicate refuses its key.
     *
     * @throws OverloadException if it needs a load beyond the load limit
     * @throws DeadlineException if it has no answer by the deadline
     * @throws LoaderException if the loader throws
     * @throws KeyTypeException if the key type does not fit the filter's column
     * @throws BloomgateException if the thread is interrupted, whose flag stays set, or the codec fails
     * @throws IllegalArgumentException if the key is longer than 1 MiB
     * @throws IllegalStateException if the cache was built with no loader
     */
    default Optional<V> get(K key) {
        return lookup(key).get();
    }

    /**
     * Like {@link #get(Object)}, with this call's own loader. It must load what the cache's other loaders would for the
     * key, since its result is shared. It may run after the call has returned, as to refresh the value, so it must not
     * read anything that the caller changes later.
     */
    default Optional<V> get(K key, Loader<? super K, V> loader) {
        return lookup(key).get(loader);
    }

    /**
     * The same cache, with reads that are never stale: none gives a value older than a write whose commit returned
     * before the read began. Each waits for a fence, which all calls of the moment share. With no daemon it loads or
     * throws.
     *
     * @throws IllegalStateException if the cache has no filter, or {@linkplain CacheBuilder#tolerateLag tolerates lag}
     */
    GatedCache<K, V> fresh();

    /** Starts a read with its own variant, TTL, key predicate or absent callback. */
    Lookup<K, V> lookup(K key);

    /**
     * Like {@link #get(Object)}, but holds no thread while it waits. Unless it is complete at once, the future
     * completes by the deadline, on a thread of the SDK, with the exceptions that {@code get} throws. Cancelling it
     * affects no other caller.
     */
    CompletableFuture<Optional<V>> getAsync(K key);

    /** Like {@link #getAsync(Object)}, with this call's own loader. */
    default CompletableFuture<Optional<V>> getAsync(K key, AsyncLoader<? super K, V> loader) {
        return lookup(key).getAsync(loader);
    }

    /**
     * Returns the rows that exist, in the order of their keys, with the guarantee and the exceptions of
     * {@link #get(Object)}. The keys share one fence and one deadline. Those that miss go to the loader together,
     * except any that another call is already loading.
     *
     * @throws IllegalArgumentException if there are more than 10,000 keys
     */
    Map<K, V> getAll(Collection<? extends K> keys, BatchLoader<K, V> loader);

    /**
     * Like {@link #getAll(Collection, BatchLoader)}, with the builder's {@linkplain CacheBuilder#batchLoader batch
     * loader}. With none, the cache's loader reads the missing keys one after another, which counts as one load.
     */
    Map<K, V> getAll(Collection<? extends K> keys);

    /**
     * Asks the filter alone, with no load. False means that no row with this key was committed before this call and
     * still exists, or that the key predicate refuses it. True means "maybe": it is also the answer for a deleted key,
     * a false positive, a filter that no fence confirms, and any mode but {@code enforce}.
     *
     * @throws IllegalStateException if the cache has no filter
     * @throws KeyTypeException if the key type does not fit the filter's column
     */
    boolean mightExist(K key);

    /**
     * Whether a row has this key, as of every commit that returned before the call. It asks the filter, and then the
     * cache or the loader, as a {@linkplain #fresh fresh} read does, and has the exceptions of {@link #get(Object)}.
     *
     * @throws IllegalStateException if the cache has no filter or no loader, or its value is an empty collection, which
     *     a loader may give with or without a row
     */
    boolean exists(K key);

    /**
     * Returns the cached value, and never loads or waits for a load. Empty means "not cached, or too old", not
     * "absent".
     */
    Optional<V> getIfPresent(K key);

    /** What the caches of this name have done in this process. */
    CacheStats stats();

    /**
     * Drops this cache's entries for the key, under every spelling and variant and in all processes, and keeps a load
     * that is under way from being stored. On a filter, the daemon does this for every write to the table; call it when
     * a value also depends on something else.
     *
     * @throws BloomgateException if Redis did not confirm it
     */
    void invalidate(K key);

    /**
     * Like {@link #invalidate}, for all keys. On a filter it takes 64 commands. With no filter it searches all of
     * Redis's keys, for up to ten minutes.
     *
     * @throws BloomgateException if Redis did not confirm it
     */
    void invalidateAll();
}
