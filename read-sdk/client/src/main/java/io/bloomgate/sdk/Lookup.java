package io.bloomgate.sdk;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * One read with settings of its own, made by {@link GatedCache#lookup}. It is not thread-safe. Concurrent reads of one
 * key and variant share one load, with the loader, TTL and callback of whichever came first.
 */
public interface Lookup<K, V> {
    /**
     * Reads one of several values that are kept under the key, such as a page of a post's comments. Each has its own
     * entry and load, and all are evicted together. A key keeps about 500 entries; past that it starts over.
     */
    Lookup<K, V> variant(String name);

    /** Replaces the cache's TTL for the value that this read loads. */
    Lookup<K, V> ttl(Duration ttl);

    /** Adds to {@link CacheBuilder#keyPredicate}: the key must pass both. */
    Lookup<K, V> keyPredicate(Predicate<? super K> predicate);

    /** Replaces {@link CacheBuilder#onAbsent} for this read. */
    Lookup<K, V> onAbsent(Consumer<? super K> callback);

    /** Makes this read {@linkplain GatedCache#fresh fresh}. */
    Lookup<K, V> fresh();

    /** As {@link GatedCache#get(Object)}. */
    Optional<V> get();

    /** As {@link GatedCache#get(Object, Loader)}. */
    Optional<V> get(Loader<? super K, V> loader);

    /** As {@link GatedCache#getIfPresent}. */
    Optional<V> getIfPresent();

    /** As {@link GatedCache#getAsync(Object)}. */
    CompletableFuture<Optional<V>> getAsync();

    /** As {@link GatedCache#getAsync(Object, AsyncLoader)}. */
    CompletableFuture<Optional<V>> getAsync(AsyncLoader<? super K, V> loader);

    /**
     * Stores a value that no loader could give, such as a one-time code, for its exact TTL. It replaces the key's other
     * variants, and keeps a load that is under way from being stored.
     *
     * @throws IllegalStateException if the cache has a filter, since only a load can tell what its table holds
     * @throws IllegalArgumentException if the encoded value is longer than 16 MiB
     * @throws BloomgateException if Redis did not confirm it, or the codec fails
     */
    void put(V value);

    /** Like {@link #put}, unless there is a value already, which it returns. Of callers that race, one stores. */
    Optional<V> putIfAbsent(V value);

    /**
     * Goes on with a loader that runs on the calling thread. Of the settings above, the variant, the TTL, the key
     * predicate and {@link #fresh} apply.
     */
    CallerLookup<V> onThisThread();
}
