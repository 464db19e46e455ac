package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import com.google.common.collect.Maps;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.KeyTypeException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;

/** A {@link GatedCache} as Spring's {@link Cache}. A value gets into it only by a load, on the caller's thread. */
final class GateCache implements Cache {
    private static final Logger LOG = LoggerFactory.getLogger(GateCache.class);

    /** For the meters. */
    enum Count {
        HIT,
        MISS,
        PUT,
        EVICTION,
        /** The method ran in a transaction that may have written. */
        BYPASS
    }

    private record Declared(Method method, Class<?> owner) {}

    private final String name;
    private final BloomgateProperties.Cache settings;
    private final SdkCaches caches;
    private final CachedMethods annotated;
    private final Callers callers;
    private final Function<Type, Codec<Object>> codecs;
    private final ConcurrentMap<Declared, CachedMethod> methods = new ConcurrentHashMap<>();
    private final ConcurrentMap<Type, CachedMethod> loaders = new ConcurrentHashMap<>();
    private final Map<Count, LongAdder> counts = Maps.toMap(EnumSet.allOf(Count.class), count -> new LongAdder());
    private final Evictions evictions;
    private final AtomicBoolean hasWarnedOfPut = new AtomicBoolean();

    GateCache(
            String name,
            BloomgateProperties.Cache settings,
            SdkCaches caches,
            CachedMethods annotated,
            Callers callers,
            Function<Type, Codec<Object>> codecs) {
        this.name = name;
        this.settings = settings;
        this.caches = caches;
        this.annotated = annotated;
        this.callers = callers;
        this.codecs = codecs;
        this.evictions = new Evictions(name);
        // Checks the settings at start.
        describe(ReturnType.ofLoader(byte[].class), "");
    }

    CachedMethod method(Method method, Class<?> owner) {
        return methods.computeIfAbsent(new Declared(method, owner), declared -> {
            ReturnType returns = ReturnType.of(method, owner);
            checkState(returns.isValue(), Refusal.NOT_A_VALUE.message(name, method));
            return describe(returns, method.getDeclaringClass().getName() + "." + method.getName());
        });
    }

    private CachedMethod directLoader() {
        return loaders.computeIfAbsent(
                annotated.valueType(name), type -> describe(ReturnType.ofLoader(type), "loader"));
    }

    private CachedMethod describe(ReturnType returns, String methodName) {
        Codec<Object> codec = codecs.apply(settings.valueType() == null ? returns.value() : settings.valueType());
        MissingRows missingRows = new MissingRows(name, settings, returns, codec);
        // One method may throw for a row that another finds. And a future may wait for another method's load of its
        // key.
        boolean hasOwnEntries = missingRows.hasException() || returns.isFuture();
        return new CachedMethod(returns, codec, missingRows, hasOwnEntries ? methodName : null);
    }

    /**
     * Gives the method's value, with no {@code Optional} or future of its own around it, or fails as the method would.
     */
    CompletableFuture<Optional<Object>> read(Object springKey, MethodRun run) {
        if (callers.maySeeUncommittedRows()) {
            count(Count.BYPASS).increment();
            return run.run();
        }
        catchUp();
        CompletableFuture<Optional<Object>> result;
        try {
            result = caches.withKey(springKey, key -> readThrough(key, run));
        } catch (BloomgateException refused) {
            result = refused instanceof KeyTypeException && SpringKey.hasNull(springKey)
                    ? run.run()
                    : CompletableFuture.failedFuture(refused);
        }
        count(run.answer() == null && !isRefusal(result) ? Count.HIT : Count.MISS)
                .increment();
        return result;
    }

    private static boolean isRefusal(CompletableFuture<?> result) {
        return result.handle((row, failure) -> failure instanceof BloomgateException)
                .getNow(false);
    }

    private void catchUp() {
        if (settings.filter() != null && !settings.fresh()) {
            callers.catchUp();
        }
    }

    private CompletableFuture<Optional<Object>> readThrough(SpringKey key, MethodRun run) {
        AtomicBoolean sawUnsavedChanges = new AtomicBoolean();
        CallerLookup<Object> lookup = lookup(key, run).storeIf(row -> !sawUnsavedChanges.get() && run.mayStore(row));
        CompletableFuture<Optional<Object>> found = lookup.get(() -> {
            sawUnsavedChanges.set(callers.hasUnsavedChanges());
            return run.load();
        });
        MissingRows missingRows = run.method().missingRows();
        CompletableFuture<Optional<Object>> own = run.answer();
        if (own != null && lookup.wasDenied()) {
            missingRows.learn(key, own);
        } else if (own != null) {
            // Some drivers let a read-only transaction write, and no binlog event would evict what it never commits.
            evictions.afterRollback(() -> invalidate(key));
        }
        return found.thenCompose(row -> {
            if (row.isPresent()) {
                return CompletableFuture.completedFuture(row);
            }
            return lookup.wasDenied() ? rejection(key, run) : requireNonNullElseGet(own, missingRows::remembered);
        });
    }

    private CallerLookup<Object> lookup(SpringKey key, MethodRun run) {
        // A future's work runs on a thread that does not know the route.
        boolean mayReadReplica =
                settings.routesByHint() && !run.method().returns().isFuture() && callers.canChooseItsServer();
        CallerLookup<Object> lookup = key.in(
                        caches.of(key, run.method().codec(), mayReadReplica),
                        run.method().ownEntries())
                .onThisThread();
        callers.snapshotAge().ifPresent(lookup::inSnapshot);
        return lookup;
    }

    private CompletableFuture<Optional<Object>> rejection(SpringKey key, MethodRun run) {
        MissingRows missingRows = run.method().missingRows();
        CompletableFuture<Optional<Object>> own = run.answer();
        CompletableFuture<Optional<Object>> known = missingRows.rejection(key);
        if (own != null) {
            // A run that only tested the rejection may have failed, as when the database is down.
            return own.exceptionallyCompose(
                    failure -> known == null || missingRows.isNotFound(MethodRun.thrown(failure)) ? own : known);
        }
        if (known != null) {
            return known;
        }
        CompletableFuture<Optional<Object>> answer = lookup(key, run).uncached().get(run::run);
        missingRows.learn(key, answer);
        return answer;
    }

    @Override
    @SuppressWarnings("unchecked") // The caller says what its loader gives.
    public <T> @Nullable T get(Object springKey, Callable<T> loader) {
        MethodRun run = new MethodRun(directLoader(), loader, row -> true);
        try {
            return (T) read(springKey, run).join().orElse(null);
        } catch (CompletionException e) {
            throw e.getCause() instanceof BloomgateException refused
                    ? refused
                    : new ValueRetrievalException(springKey, loader, e.getCause());
        }
    }

    @Override
    public @Nullable ValueWrapper get(Object springKey) {
        if (callers.maySeeUncommittedRows()) {
            return null;
        }
        catchUp();
        Optional<Object> cached = caches.withKey(
                springKey,
                key -> key.in(
                                caches.of(key, directLoader().codec(), false),
                                directLoader().ownEntries())
                        .getIfPresent());
        count(cached.isPresent() ? Count.HIT : Count.MISS).increment();
        return cached.map(SimpleValueWrapper::new).orElse(null);
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract for a null type.
    public <T> @Nullable T get(Object springKey, @Nullable Class<T> type) {
        ValueWrapper cached = get(springKey);
        Object value = cached == null ? null : cached.get();
        checkState(
                value == null || type == null || type.isInstance(value),
                "Cache '%s' holds no %s under this key.",
                name,
                type);
        return (T) value;
    }

    /**
     * The value may be uncommitted, or older than another writer's. So the entry is dropped, and the next read loads
     * it.
     */
    @Override
    public void put(Object springKey, @Nullable Object value) {
        if (!annotated.hasPut(name) && hasWarnedOfPut.compareAndSet(false, true)) {
            LOG.warn(
                    "A put on cache '{}' only evicts, since its value may be stale. To fill the cache, use @Cacheable or Cache.get(key, loader).",
                    name);
        }
        count(Count.PUT).increment();
        evict(springKey);
    }

    @Override
    public void evict(Object springKey) {
        // A key of the wrong kind must fail now, while the transaction can still roll back.
        caches.withKey(springKey, key -> caches.of(key, SdkCaches.ANY, false));
        count(Count.EVICTION).increment();
        evictions.afterCommit(() -> caches.withKey(springKey, this::invalidate));
    }

    private SpringKey invalidate(SpringKey key) {
        caches.of(key, SdkCaches.ANY, false).invalidate(key.columns());
        return key;
    }

    @Override
    public void clear() {
        count(Count.EVICTION).increment();
        evictions.afterCommit(caches.whole()::invalidateAll);
    }

    boolean hasFilter() {
        return settings.filter() != null;
    }

    LongAdder count(Count count) {
        return requireNonNull(counts.get(count));
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public GateCache getNativeCache() {
        return this;
    }
}
