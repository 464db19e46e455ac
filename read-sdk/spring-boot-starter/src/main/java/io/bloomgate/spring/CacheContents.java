package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.FreshScope;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.Cache.ValueWrapper;

/**
 * The entries of one of Spring's caches, in all scopes. This class knows the cache's methods, and evicts. Reads and
 * puts differ between {@link FilteredContents} and {@link PlainContents}.
 */
abstract class CacheContents {
    private static final Logger LOG = LoggerFactory.getLogger(CacheContents.class);

    /** For the meters. */
    enum Count {
        HIT,
        MISS,
        PUT,
        EVICTION,
        /** The method ran, and the cache was not asked, since its caller may be writing. */
        BYPASS
    }

    private record Declared(Method method, Class<?> owner) {}

    final CacheParts parts;
    final Evictions evictions;
    private final ConcurrentMap<Declared, CachedMethod> methods = new ConcurrentHashMap<>();
    private final ConcurrentMap<Declared, Optional<ManyIdsRead.Split>> splits = new ConcurrentHashMap<>();
    private final ConcurrentMap<ReturnType, CachedMethod> loaders = new ConcurrentHashMap<>();
    private final Map<Count, LongAdder> counts = Maps.toMap(EnumSet.allOf(Count.class), count -> new LongAdder());
    private final AtomicBoolean hasWarnedOfPut = new AtomicBoolean();

    CacheContents(CacheParts parts) {
        this.parts = parts;
        this.evictions = new Evictions(parts.name(), parts.caches()::invalidateAll);
    }

    boolean hasFilter() {
        return parts.settings().filter() != null;
    }

    /** Throws if a setting of the cache cannot work. */
    void checkSettings() {
        describe(ReturnType.ofLoader(byte[].class, false), "");
    }

    /** The codec that the SDK gets for values of this type. */
    abstract Codec<Object> codecOf(Type type);

    /** Null if the method must run, and its result must not be stored. */
    abstract @Nullable CompletableFuture<Optional<Object>> readThrough(CallersKey key, MethodRun run);

    /** Null if nothing is cached that the caller may have. {@code expected} is the class that it asked for. */
    abstract @Nullable ValueWrapper peek(CallersKey key, @Nullable Class<?> expected);

    /** False if the caller must not have this key's entry, or must read it by itself. */
    abstract boolean admitsToBatch(CallersKey key);

    /** The scope that this thread's read must be made in, if any. */
    abstract @Nullable FreshScope scopeOfRead();

    /** What the SDK holds for a row that this run has loaded, or has not found. */
    abstract Optional<Object> entryOf(Optional<Object> row, MethodRun run);

    /** The row in what the SDK has given, for a caller that {@linkplain #admitsToBatch may have it}. */
    abstract Optional<Object> rowOf(Optional<Object> entry);

    CachedMethod methodOf(Method method, Class<?> owner) {
        return methods.computeIfAbsent(new Declared(method, owner), declared -> {
            ReturnType returns = ReturnType.of(method, owner);
            checkState(
                    returns.isValueOf(method),
                    Refusal.NOT_A_VALUE.message(parts.name(), CacheUse.signature(method, owner)));
            return describe(returns, nameOf(method));
        });
    }

    private static String nameOf(Method method) {
        return method.getDeclaringClass().getName() + "." + method.getName();
    }

    /** Empty unless the method's ids are cached one by one. */
    Optional<ManyIdsRead.Split> splitOf(Method method, Class<?> owner, KeyRule key) {
        return splits.computeIfAbsent(
                new Declared(method, owner),
                declared -> ManyIds.of(method, owner, key, hasFilter())
                        .map(shape -> new ManyIdsRead.Split(
                                shape,
                                describe(
                                        new ReturnType(shape.row(), false, false, null, shape.idOf() != null),
                                        nameOf(method)),
                                CacheUse.signature(method, owner))));
    }

    /** Whether an id that a method for many leaves out is null for the cache's other methods too. */
    boolean mayShareAbsence() {
        return parts.springs().allowsNulls() && !parts.annotated().keepsOwnAbsences(parts.name());
    }

    /** For a loader that is given to the cache itself. */
    MethodRun runOf(Callable<?> loader, boolean isFuture) {
        return new MethodRun(parts, directLoader(isFuture), loader, row -> true);
    }

    CachedMethod directLoader(boolean isFuture) {
        return loaders.computeIfAbsent(
                ReturnType.ofLoader(parts.annotated().valueType(parts.name()), isFuture),
                returns -> describe(returns, null));
    }

    /** @param methodName null for a loader that is given to the cache itself */
    private CachedMethod describe(ReturnType returns, @Nullable String methodName) {
        Codec<Object> codec = codecOf(parts.valueTypeOf(returns));
        MissingRows missingRows = new MissingRows(parts, returns, codec);
        // Sharing entries is unsafe if this method throws for a row that another finds. It can deadlock if this
        // method's future waits for another method's load of the same key.
        boolean hasOwnEntries = missingRows.hasException() || (returns.isFuture() && methodName != null);
        String ownEntries = hasOwnEntries ? Objects.requireNonNullElse(methodName, "loader") : null;
        return new CachedMethod(returns, codec, missingRows, ownEntries, new AtomicBoolean(), new AtomicBoolean());
    }

    /**
     * Gives the method's value, with no {@code Optional} or future of its own around it, or fails as the method would.
     */
    CompletableFuture<Optional<Object>> read(CallersKey key, MethodRun run) {
        CompletableFuture<Optional<Object>> result;
        try {
            result = readThrough(key, run);
        } catch (BloomgateException refused) {
            result = CompletableFuture.failedFuture(refused);
        }
        if (result == null) {
            return bypass(run);
        }
        count(run.answer() == null && !isRefusal(result) ? Count.HIT : Count.MISS)
                .increment();
        return run.answer() != null && result.isDone() ? result.thenCompose(run::forCallersSession) : result;
    }

    CompletableFuture<Optional<Object>> bypass(MethodRun run) {
        count(Count.BYPASS).increment();
        return run.run();
    }

    /**
     * Like {@link #read}, for a publisher. If its thread must not block and the value is not in memory, the read goes
     * on, and the method runs, on a thread of the SDK.
     *
     * @param isWithinLoad whether another cached method waits for this one, and will keep what it gives
     */
    CompletableFuture<Optional<Object>> readLater(
            CallersKey given, MethodRun run, boolean mayBlock, boolean isWithinLoad) {
        try (FreshScope ignored = isWithinLoad ? parts.caches().freshScope() : scopeOfRead()) {
            SpringKey key = parts.caches().withKey(given, fitted -> fitted);
            CallerLookup<Object> lookup = lookup(key, run.method());
            run.keep(key, isWithinLoad ? lookup.withinLoad() : lookup);
            return mayBlock ? read(given, run) : lookup.whenReady(() -> read(given, run));
        }
    }

    private static boolean isRefusal(CompletableFuture<?> result) {
        return result.isCompletedExceptionally()
                && result.handle((row, failure) -> failure instanceof BloomgateException)
                        .join();
    }

    CallerLookup<Object> lookup(SpringKey key, MethodRun run) {
        return run.takeBegun(key).orElseGet(() -> lookup(key, run.method()));
    }

    CallerLookup<Object> lookup(SpringKey key, CachedMethod method) {
        // A future's work runs on a thread that does not know the route.
        boolean mayReadReplica = parts.settings().routesByHint()
                && !method.returns().isFuture()
                && parts.callers().canChooseItsServer();
        CallerLookup<Object> lookup = parts.caches()
                .lookup(key, method.codec(), method.ownEntries(), mayReadReplica)
                .onThisThread();
        if (hasFilter()) {
            lookup.provesNoRowIf(parts.missingAnswers()::provesNoRow);
        }
        parts.callers().snapshotBegan().ifPresent(lookup::inSnapshotSince);
        return method.returns().isFuture() ? lookup.usingOtherThreads() : lookup;
    }

    /** Even a read-only transaction can write, through a stored function. Its rollback would evict nothing. */
    void evictUnlessCommitted(SpringKey key) {
        PendingChanges pending = PendingChanges.of(this);
        if (pending != null) {
            pending.evictUnlessCommitted(() -> evictNow(key));
        }
    }

    /**
     * Only evicts, since a table's row may be uncommitted, or older than another writer's. {@link PlainContents} stores
     * values that are not rows.
     */
    void put(CallersKey key, @Nullable Object value) {
        if (!parts.annotated().hasPut(parts.name()) && hasWarnedOfPut.compareAndSet(false, true)) {
            LOG.warn(
                    "A put of a table's row into cache '{}' only evicts, since it may be stale. To fill the cache, use"
                            + " @Cacheable or Cache.get(key, loader).",
                    parts.name());
        }
        evict(key, false);
    }

    @Nullable
    ValueWrapper putIfAbsent(CallersKey key, @Nullable Object value) {
        throw new UnsupportedOperationException(Refusal.PUT_OF_A_ROW.message(parts.name(), "putIfAbsent"));
    }

    /** In a transaction, evicts when that ends, and with {@code atOnce} also now. */
    void evict(CallersKey key, boolean atOnce) {
        // A key of the wrong kind must fail now, while the transaction can still roll back.
        Object row = parts.caches().withKey(key, SpringKey::columns);
        Runnable eviction = () -> evictions.run(row, () -> parts.caches().withKey(key, parts.caches()::invalidate));
        PendingChanges pending = PendingChanges.of(this);
        count(Count.EVICTION).increment();
        if (pending != null) {
            pending.evict(row, eviction);
        }
        if (pending == null || atOnce) {
            eviction.run();
        }
    }

    void evictNow(SpringKey key) {
        evictions.run(key.columns(), () -> parts.caches().invalidate(key));
    }

    /** Like {@link #evict}, for all keys. */
    void clear(boolean atOnce) {
        PendingChanges pending = PendingChanges.of(this);
        count(Count.EVICTION).increment();
        if (pending != null) {
            pending.clear(evictions::clear);
        }
        if (pending == null || atOnce) {
            evictions.clear();
        }
    }

    LongAdder count(Count count) {
        return requireNonNull(counts.get(count));
    }
}
