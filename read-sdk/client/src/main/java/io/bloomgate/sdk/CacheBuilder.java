package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.internal.cache.UserCode;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.KeyEncoder;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.runtime.Durations;
import io.bloomgate.sdk.internal.value.DefaultCodec;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of one cache. A value out of range is refused with an {@link IllegalArgumentException}. */
public final class CacheBuilder<K, V> {
    private final Bloomgate gate;
    private final String keyPrefix;
    private final String name;
    private final KeyEncoder keyType;
    private final Type valueType;
    private Function<K, Key> toKey;
    private List<KeyForm> keyForms;
    private @Nullable Codec<V> codec;
    private @Nullable Layout filter;
    private Predicate<? super K> keyPredicate = key -> true;
    private Predicate<? super V> missingIf = value -> false;
    private @Nullable Consumer<? super K> onAbsent;
    private @Nullable BatchLoader<K, V> batchLoader;
    private Function<? super V, Duration> ttl = value -> Duration.ofHours(1);
    private Duration notFoundTtl = Duration.ofMinutes(5);
    private Duration deadline = Duration.ofSeconds(5);
    private Duration toleratedLag = Duration.ZERO;
    private Duration maxStaleness = Duration.ofSeconds(10);
    private Set<String> ignoredTables = Set.of();
    private boolean fresh;
    private @Nullable AsyncLoader<? super K, V> replicaLoader;
    private @Nullable BatchLoader<K, V> replicaBatchLoader;
    private boolean routesByHint;

    CacheBuilder(Bloomgate gate, String keyPrefix, String name, KeyEncoder keyType, Type valueType) {
        this.gate = gate;
        this.keyPrefix = keyPrefix;
        this.name = Layout.checkName("cache", name);
        this.keyType = keyType;
        this.toKey = key -> Key.of(this.keyType.encode(key));
        this.keyForms = this.keyType.forms();
        this.valueType = valueType;
    }

    /**
     * Puts the cache behind the daemon's filter of this name, which rejects absent keys and evicts changed ones. With
     * or without one, a change to any other table that a load has read through a {@linkplain Bloomgate#watch watched}
     * data source ends its entry. With neither, the cache is plain cache-aside.
     */
    public CacheBuilder<K, V> filter(String filterName) {
        checkArgument(!filterName.equals(Tables.FILTER), "No filter can be named %s.", Tables.FILTER);
        filter = new Layout(keyPrefix, filterName);
        return this;
    }

    /**
     * For a value that is meant to be old: changes to these tables end no entry, though a load has read them. The
     * cache's filter still evicts by key. Such a cache is not audited.
     *
     * @param tables each is a name, with or without its schema, or {@code *} for all
     */
    public CacheBuilder<K, V> ignoreTables(String... tables) {
        ignoredTables = Stream.of(tables)
                .map(table -> table.strip().replace("`", "").toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
        checkArgument(
                ignoredTables.stream().allMatch(table -> table.equals("*") || table.matches("[^*,]+")),
                "ignoreTables takes names of tables, one in each argument, or \"*\". It was given %s.",
                List.of(tables));
        return this;
    }

    /**
     * For a column that does not hold the key as callers give it, such as an encrypted or hashed one. The loader still
     * gets the caller's key. Wherever a loader changes a key before it queries, even by trimming it, the mapper must
     * make the same change, or the filter is asked about another key than the database.
     *
     * @param columnType one of the key types of {@link Bloomgate#cache}
     * @param mapper gives the value that the loader compares the column with; it runs on the caller's thread
     */
    public <C> CacheBuilder<K, V> keyMapper(Class<C> columnType, Function<? super K, ? extends C> mapper) {
        KeyEncoder mappedType = KeyEncoder.of(columnType);
        requireNonNull(mapper);
        toKey = key -> Key.mapped(
                keyType.encode(key),
                mappedType.encode(requireNonNull(mapper.apply(key), "The keyMapper returned null.")));
        keyForms = mappedType.forms();
        return this;
    }

    /** Keys that fail the predicate are absent, with no I/O. It runs on the caller's thread. */
    public CacheBuilder<K, V> keyPredicate(Predicate<? super K> predicate) {
        keyPredicate = requireNonNull(predicate);
        return this;
    }

    /**
     * For a loader that answers a missing row with a value, such as an envelope with the code 404. A value that passes
     * this test counts as no row: it is cached as "not found", and callers get an empty result.
     */
    public CacheBuilder<K, V> missingIf(Predicate<? super V> standsForNoRow) {
        missingIf = requireNonNull(standsForNoRow);
        return this;
    }

    /**
     * Is told of each load that finds no row, after "not found" is cached and before the callers return. Keys that are
     * rejected without a load are not reported. What it throws is logged.
     */
    public CacheBuilder<K, V> onAbsent(Consumer<? super K> callback) {
        onAbsent = requireNonNull(callback);
        return this;
    }

    /** Replaces {@linkplain Codec#defaultFor the default}, and with it the refusal of types that it cannot keep. */
    public CacheBuilder<K, V> codec(Codec<V> valueCodec) {
        codec = requireNonNull(valueCodec);
        return this;
    }

    /** How long a value is kept, shortened by a random 0 to 10 % and never lengthened; one hour by default. */
    public CacheBuilder<K, V> ttl(Duration duration) {
        Durations.checked("ttl", duration);
        return ttl(value -> duration);
    }

    /**
     * Computes each value's TTL when it is loaded, as for a row that holds its own expiry. It too is shortened by a
     * random 0 to 10 %. A result below 1 ms, as for a row that has expired, counts as 1 ms.
     */
    public CacheBuilder<K, V> ttl(Function<? super V, Duration> ofValue) {
        ttl = requireNonNull(ofValue);
        return this;
    }

    /** Reads the keys that miss in {@link GatedCache#getAll(java.util.Collection)}. */
    public CacheBuilder<K, V> batchLoader(BatchLoader<K, V> loader) {
        batchLoader = requireNonNull(loader);
        return this;
    }

    /**
     * How long a "not found" is cached, shortened by a random 0 to 10 % and never lengthened; five minutes by default.
     */
    public CacheBuilder<K, V> notFoundTtl(Duration duration) {
        notFoundTtl = Durations.checked("notFoundTtl", duration);
        return this;
    }

    /** The longest that a call takes; five seconds by default. A loader is interrupted after six times this. */
    public CacheBuilder<K, V> deadline(Duration duration) {
        deadline = Durations.checked("deadline", duration);
        return this;
    }

    /**
     * Accepts a fence that was asked for up to {@code lag} before the call, and keeps one that recent at hand, so that
     * rejections do not wait and, with the reader's copy of the filter, do no I/O. This weakens the guarantee: a row
     * younger than {@code lag} may be called absent.
     */
    public CacheBuilder<K, V> tolerateLag(Duration lag) {
        toleratedLag = lag.isZero() ? lag : Durations.checked("tolerateLag", lag);
        return this;
    }

    /** Makes every read of this cache {@linkplain GatedCache#fresh fresh}. */
    public CacheBuilder<K, V> fresh() {
        fresh = true;
        return this;
    }

    /**
     * How old a value may get while no daemon confirms that its changes are evicted; ten seconds by default. It is then
     * loaded again. Only if that load is refused, the database fails or it takes half the deadline is the old value
     * given, and counted as a {@link CacheStats.Event#STALE_HIT}. It has no effect on a value that has no filter and
     * follows no table.
     */
    public CacheBuilder<K, V> maxStaleness(Duration duration) {
        maxStaleness = Durations.checked("maxStaleness", duration);
        return this;
    }

    /**
     * Stands in for the cache's own loader whenever that is safe: when every replica in the daemon's
     * {@code bloomgate.replicas} has all changes of the key. It must read one of those. If it throws or is slow, the
     * cache's own loader runs.
     */
    public CacheBuilder<K, V> replicaLoader(Loader<? super K, V> loader) {
        return asyncReplicaLoader(UserCode.blocking(loader));
    }

    /** Like {@link #replicaLoader}, with a loader that need not block. */
    public CacheBuilder<K, V> asyncReplicaLoader(AsyncLoader<? super K, V> loader) {
        replicaLoader = requireNonNull(loader);
        return this;
    }

    /** Stands in for the {@link #batchLoader}, as a {@link #replicaLoader} does for the cache's loader. */
    public CacheBuilder<K, V> replicaBatchLoader(BatchLoader<K, V> loader) {
        replicaBatchLoader = requireNonNull(loader);
        return this;
    }

    /**
     * Says that all loaders of this cache, also those that calls bring, read the server that {@link Route#current}
     * names, as through a routing data source. They are sent to a replica whenever a {@link #replicaLoader} would be
     * used.
     */
    public CacheBuilder<K, V> routesByHint() {
        routesByHint = true;
        return this;
    }

    /**
     * Builds the cache. Redis and the daemon need not be up.
     *
     * @throws IllegalStateException if {@link #tolerateLag}, {@link #fresh} or a way to the replicas was set with no
     *     filter, or settings were combined that exclude each other
     * @throws IllegalArgumentException if no {@link #codec} was set, and the value type has a field that the default
     *     cannot bring back
     */
    public GatedCache<K, V> build(Loader<? super K, V> loader) {
        return create(UserCode.blocking(loader));
    }

    /** Like {@link #build(Loader)}, with a loader that need not block. */
    public GatedCache<K, V> buildAsync(AsyncLoader<? super K, V> loader) {
        return create(requireNonNull(loader));
    }

    /** Like {@link #build(Loader)}, for a cache whose calls each bring their loader, or only ask {@code mightExist}. */
    public GatedCache<K, V> build() {
        return create(null);
    }

    private GatedCache<K, V> create(@Nullable AsyncLoader<? super K, V> loader) {
        checkState(filter != null || toleratedLag.isZero(), "tolerateLag needs a filter.");
        boolean hasReplicaLoader = replicaLoader != null || replicaBatchLoader != null;
        checkState(filter != null || !(hasReplicaLoader || routesByHint), "Loading from a replica needs a filter.");
        checkState(
                !(hasReplicaLoader && routesByHint), "Give a cache either replica loaders or routesByHint, not both.");
        checkState(
                replicaLoader == null || loader != null, "A replicaLoader needs a loader for the primary beside it.");
        Codec<V> chosen = codec == null ? defaultCodec() : codec;
        String valueForm = Slot.valueForm(chosen instanceof DefaultCodec<V> own ? own.sign() : "", chosen.form());
        CacheSettings settings = new CacheSettings(
                keyPrefix,
                name,
                filter,
                keyForms,
                valueForm,
                notFoundTtl,
                deadline,
                toleratedLag,
                maxStaleness,
                ignoredTables);
        if (fresh) {
            settings.checkAllowsFresh();
        }
        return gate.newCache(
                settings,
                new UserCode<>(
                        name,
                        toKey,
                        keyPredicate,
                        missingIf,
                        chosen,
                        ttl,
                        loader,
                        replicaLoader,
                        batchLoader,
                        replicaBatchLoader,
                        routesByHint,
                        onAbsent),
                fresh);
    }

    private Codec<V> defaultCodec() {
        try {
            return new DefaultCodec<>(valueType, null);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "Cache '" + name + "' needs another value type, or a codec: " + e.getMessage(), e);
        }
    }
}
