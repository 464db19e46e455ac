package io.bloomgate.sdk.internal.cache;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.RateLimiter;
import io.bloomgate.sdk.AsyncLoader;
import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.Loader;
import io.bloomgate.sdk.internal.load.EncodingException;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.Durations;
import io.bloomgate.sdk.internal.value.DefaultCodec;
import java.lang.reflect.Array;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The functions that a user gave a cache: how its keys and values become bytes, its loaders, and its callback. */
public record UserCode<K, V>(
        String name,
        Function<K, Key> toKey,
        Predicate<? super K> keyPredicate,
        Predicate<? super V> missingIf,
        Codec<V> codec,
        Function<? super V, Duration> ttl,
        @Nullable AsyncLoader<? super K, V> loader,
        @Nullable AsyncLoader<? super K, V> replicaLoader,
        @Nullable BatchLoader<K, V> batchLoader,
        @Nullable BatchLoader<K, V> replicaBatchLoader,
        boolean routesByHint,
        @Nullable Consumer<? super K> onAbsent) {
    private static final Logger LOG = LoggerFactory.getLogger(UserCode.class);
    private static final RateLimiter UNDECODED = RateLimiter.create(1.0 / 600);

    /** A loader that does all its work on the thread that calls it. */
    record Blocking<K, V>(Loader<? super K, V> loader) implements AsyncLoader<K, V> {
        @Override
        public CompletionStage<Optional<V>> load(K key) throws Exception {
            return CompletableFuture.completedFuture(loader.load(key));
        }
    }

    public static <K, V> AsyncLoader<K, V> blocking(Loader<? super K, V> loader) {
        return new Blocking<>(requireNonNull(loader));
    }

    /** Copies a key that is an array. A load can outlast its call, and the caller may reuse the array by then. */
    @SuppressWarnings("unchecked")
    static <K> K ownCopy(K key) {
        return key instanceof byte[] bytes ? (K) bytes.clone() : key;
    }

    /** A loader that a call brings reads replicas only if the cache routes by hint. */
    <L> LoaderPair<L> routesOf(L own) {
        return new LoaderPair<>(requireNonNull(own), routesByHint ? own : null);
    }

    LoaderPair<AsyncLoader<? super K, V>> loaders() {
        return routesByHint ? routesOf(requireLoader()) : new LoaderPair<>(requireLoader(), replicaLoader);
    }

    private AsyncLoader<? super K, V> requireLoader() {
        if (loader == null) {
            throw new IllegalStateException(
                    "Cache '" + name + "' was built with no loader, so each call must bring one.");
        }
        return loader;
    }

    LoaderPair<BatchLoader<K, V>> batchLoaders() {
        BatchLoader<K, V> primary = batchLoader == null ? new OneByOne<>(requireLoader()) : batchLoader;
        if (routesByHint) {
            return routesOf(primary);
        }
        // A batch on the primary is cheaper than a query for each key on a replica.
        boolean takesSingles = replicaBatchLoader == null && batchLoader == null;
        return new LoaderPair<>(
                primary, takesSingles && replicaLoader != null ? new OneByOne<>(replicaLoader) : replicaBatchLoader);
    }

    /** Stands in for a batch loader that the cache lacks. */
    record OneByOne<K, V>(AsyncLoader<? super K, V> single) implements BatchLoader<K, V> {
        @Override
        public Map<K, V> load(Set<K> keys) throws Exception {
            Map<K, V> rows = new HashMap<>();
            for (K key : keys) {
                single.load(key).toCompletableFuture().join().ifPresent(row -> rows.put(key, row));
            }
            return rows;
        }
    }

    Optional<Value> encode(Optional<V> row, @Nullable Duration ownTtl) {
        return encode(row, ownTtl, UserCode::isEmptyResult);
    }

    /** @param provesNoRow true for a value that the loader may also give for a key that has no row */
    Optional<Value> encode(Optional<V> row, @Nullable Duration ownTtl, Predicate<? super V> provesNoRow) {
        return requireNonNull(row, "A loader must return an Optional, not null.")
                .filter(value -> !missingIf.test(value))
                .map(value -> {
                    long loadedAt = System.nanoTime();
                    Duration life = ownTtl == null ? Durations.clamped(ttl.apply(value)) : ownTtl;
                    try {
                        DefaultCodec.takeWroteVaryingNumbers();
                        Value loaded = Value.loaded(codec.encode(value), life, loadedAt, provesNoRow.test(value));
                        return DefaultCodec.takeWroteVaryingNumbers() ? loaded.withVaryingNumbers() : loaded;
                    } catch (Exception e) {
                        throw new EncodingException(name, e);
                    }
                });
    }

    /** True for an empty collection, zero and false, which a loader may also give for a key that has no row. */
    static boolean isEmptyResult(Object value) {
        return isEmptyCollection(value)
                || value.equals(false)
                || (value instanceof Number count && count.doubleValue() == 0);
    }

    static boolean isEmptyCollection(Object value) {
        return (value instanceof Iterable<?> elements && Iterables.isEmpty(elements))
                || (value instanceof Map<?, ?> map && map.isEmpty())
                || (value.getClass().isArray() && !(value instanceof byte[]) && Array.getLength(value) == 0);
    }

    /** Empty if a cached value does not decode, which makes it a miss. */
    public Optional<V> decode(Value value) {
        Optional<V> row = value.sharedBy(codec);
        if (row.isEmpty()) {
            row = decodeAnew(value);
            value.offer(codec, row);
        }
        return row;
    }

    private Optional<V> decodeAnew(Value value) {
        try {
            // Callers share these bytes, and a user's codec may return or change the array that it is given.
            return Optional.of(codec.decode(
                    codec instanceof DefaultCodec
                            ? value.bytes()
                            : value.bytes().clone()));
        } catch (Exception e) {
            if (value.label().equals(Value.UNLABELLED)) {
                throw new BloomgateException(
                        "Cache '" + name + "' cannot decode what it has just encoded: " + e.getMessage(), e);
            }
            LOG.debug("Cache '{}' cannot decode a value.", name, e);
            if (UNDECODED.tryAcquire()) {
                LOG.info(
                        "Cache '{}' holds a value that this process cannot decode: its class has changed, is another"
                                + " service's, or has not been loaded here yet. What this process loads is kept beside it.",
                        name);
            }
            return Optional.empty();
        }
    }

    /** Runs the callback, if there is one. What it throws is only logged. */
    CompletableFuture<?> reportAbsent(@Nullable Consumer<? super K> callback, K key, Executor executor) {
        return callback == null
                ? CompletableFuture.completedFuture(null)
                : CompletableFuture.runAsync(() -> runCallback(callback, key), executor);
    }

    private void runCallback(Consumer<? super K> callback, K key) {
        try {
            callback.accept(key);
        } catch (RuntimeException e) {
            LOG.warn("The absent callback of cache '{}' failed.", name, e);
        }
    }
}
