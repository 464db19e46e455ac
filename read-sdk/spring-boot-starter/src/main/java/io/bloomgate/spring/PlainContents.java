package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.FreshScope;
import io.bloomgate.sdk.Lookup;
import io.bloomgate.spring.PlainEntry.Source;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.BeanUtils;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A cache with no filter, which has Spring's meanings: what is put or loaded stays until it is evicted or expires.
 *
 * <p>There is one exception. Nothing tells this cache when a table changes, so an entry that was loaded from a table is
 * not given to a caller that {@linkplain #mustSeeTables must see the tables as they are}. Other entries, such as a
 * one-time code or another service's answer, are.
 */
final class PlainContents extends CacheContents {
    private static final Logger LOG = LoggerFactory.getLogger(PlainContents.class);

    private final PlainCodecs codecs;
    private final AtomicBoolean hasAdvisedOnType = new AtomicBoolean();

    PlainContents(CacheParts parts) {
        super(parts);
        Class<?> set = parts.settings().valueType();
        this.codecs = new PlainCodecs(
                parts.valueCodecs(),
                () -> set == null ? parts.annotated().valueTypes(parts.name()) : List.of(set),
                this::adviseOnType);
    }

    private void adviseOnType() {
        if (hasAdvisedOnType.compareAndSet(false, true)) {
            LOG.warn(
                    "Cache '{}' holds a value of a type that this process does not know, which may be a miss. Read it with"
                            + " Cache.get(key, Type.class), or set bloomgate.caches.{}.value-type.",
                    parts.name(),
                    parts.name());
        }
    }

    @Override
    Codec<Object> codecOf(Type type) {
        return codecs.of(type);
    }

    @Override
    boolean admitsToBatch(CallersKey given) {
        SpringKey key = SpringKey.withNoFilter(given, parts.name());
        return !mustSeeTables() && !isHiddenByTransaction(key) && !evictions.isWaiting(key.columns());
    }

    @Override
    @Nullable
    FreshScope scopeOfRead() {
        return null;
    }

    @Override
    Optional<Object> entryOf(Optional<Object> row, MethodRun run) {
        return Optional.of(new PlainEntry(row.orElse(null), run.mayHaveReadTable() ? Source.TABLE : Source.ELSEWHERE));
    }

    @Override
    Optional<Object> rowOf(Optional<Object> entry) {
        Optional<PlainEntry> held = entry.map(PlainEntry.class::cast);
        held.filter(PlainEntry::isFromTable).ifPresent(row -> parts.statements().noteRead());
        return held.map(PlainEntry::value);
    }

    private boolean mustSeeTables() {
        return needsCurrentRows() || parts.callers().seesOwnRows();
    }

    private boolean needsCurrentRows() {
        return parts.callers().mayWrite() || MethodRun.isInFilteredLoad();
    }

    private boolean mayGive(PlainEntry entry) {
        if (entry.isFromTable()) {
            parts.statements().noteRead();
        }
        return !entry.isFromTable() || !mustSeeTables();
    }

    @Override
    @Nullable
    CompletableFuture<Optional<Object>> readThrough(CallersKey given, MethodRun run) {
        SpringKey key = SpringKey.withNoFilter(given, parts.name());
        CachedMethod method = run.method();
        boolean seesOwnRows = parts.callers().seesOwnRows();
        boolean mustSeeTables = seesOwnRows || needsCurrentRows();
        // Only the SDK can tell the load around a future that it may have read any table.
        boolean isFutureInLoad = method.returns().isFuture() && MethodRun.isInFilteredLoad();
        if (mustSeeTables && ((method.hasReadTable().get() && !isFutureInLoad) || evictions.isWaiting(key.columns()))) {
            return null;
        }
        if (seesOwnRows || isHiddenByTransaction(key)) {
            return held(key, method.codec())
                    .map(entry -> answerFrom(entry, run))
                    .orElse(null);
        }
        CompletableFuture<Optional<Object>> found = lookup(key, run)
                .storeIf(entry -> run.answer() != null && run.mayStore(entry.map(held -> ((PlainEntry) held).value())))
                .get(() -> load(key, run));
        CompletableFuture<Optional<Object>> own = run.answer();
        if (own == null) {
            // An empty result is the remembered not-found-exception.
            Optional<PlainEntry> entry = found.join().map(PlainEntry.class::cast);
            if (!mayGive(entry.orElse(new PlainEntry(null, Source.TABLE)))) {
                return null;
            }
            return entry.isPresent()
                    ? answerFrom(entry.get(), run)
                    : method.missingRows().remembered();
        }
        if (run.mayHaveReadTable()) {
            evictUnlessCommitted(key);
        }
        // The entry differs from the method's own answer only if a refresh has failed and the old value is given.
        return found.thenCompose(entry -> entry.map(PlainEntry.class::cast)
                .filter(held -> !(mustSeeTables && held.isFromTable()))
                .map(PlainContents::valueOf)
                .orElse(own));
    }

    /**
     * Answers a call from an entry. A value that was put may be a stale copy of a row, if the cached method reads a
     * table. Each process runs the method once to find that out. Null if the method must run in its caller's own
     * session.
     */
    private @Nullable CompletableFuture<Optional<Object>> answerFrom(PlainEntry entry, MethodRun run) {
        CachedMethod method = run.method();
        if (entry.source() != Source.PUT
                || !mustSeeTables()
                || method.readsNoTable().get()
                || !parts.statements().hasDataSource()
                || isCodeInTransaction(entry)) {
            return valueOf(entry);
        }
        run.load();
        CompletableFuture<Optional<Object>> own = requireNonNull(run.answer());
        if (method.hasReadTable().get() || !own.isDone()) {
            return parts.callers().seesOwnRows() && own.isDone() && !run.hasWritten() ? null : own;
        }
        Throwable failure = own.handle((row, thrown) -> thrown).join();
        if (failure != null && MissingAnswers.isFailure(failure)) {
            return own;
        }
        // If statements cannot be watched, go by the answer: a method that only reads back puts finds nothing.
        if (parts.statements().mayMissReads(false)
                && failure == null
                && own.join().isPresent()) {
            return own;
        }
        method.readsNoTable().set(!run.mayHaveReadTable());
        return valueOf(entry);
    }

    /** A method that stands for a one-time code may throw when it runs, which would doom its caller's transaction. */
    private static boolean isCodeInTransaction(PlainEntry entry) {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && (entry.value() == null
                        || BeanUtils.isSimpleValueType(entry.value().getClass()));
    }

    private CompletableFuture<Optional<Object>> load(SpringKey key, MethodRun run) {
        // A method with entries of its own must still find what was put.
        Optional<PlainEntry> put = run.method().ownEntries() == null
                ? Optional.empty()
                : held(key, run.method().codec()).filter(entry -> !entry.isFromTable());
        if (put.isPresent()) {
            return completedFuture(Optional.of(put.get()));
        }
        return run.load()
                .thenApply(row ->
                        requireNonNull(run.answer()).isCompletedExceptionally() ? Optional.empty() : entryOf(row, run));
    }

    private static CompletableFuture<Optional<Object>> valueOf(PlainEntry entry) {
        return completedFuture(Optional.ofNullable(entry.value()));
    }

    private boolean isHiddenByTransaction(SpringKey key) {
        PendingChanges pending = PendingChanges.find(this);
        return pending != null && pending.hides(key.columns());
    }

    /** The entry that this caller may have, with no load. */
    private Optional<PlainEntry> held(SpringKey key, Codec<Object> codec) {
        PendingChanges pending = PendingChanges.find(this);
        if (pending != null && pending.hides(key.columns())) {
            return Optional.ofNullable(pending.putOf(key))
                    .map(put -> put.entry().get());
        }
        return evictions.isWaiting(key.columns())
                ? Optional.empty()
                : shared(key, codec).getIfPresent().map(PlainEntry.class::cast).filter(this::mayGive);
    }

    private Lookup<List<?>, Object> shared(SpringKey key, Codec<Object> codec) {
        return parts.caches().lookup(key, codec, null, false);
    }

    @Override
    @Nullable
    ValueWrapper peek(CallersKey given, @Nullable Class<?> expected) {
        if (expected != null) {
            codecs.expect(expected);
        }
        return held(SpringKey.withNoFilter(given, parts.name()), codecs.of(Object.class))
                .map(entry -> new SimpleValueWrapper(entry.value()))
                .orElse(null);
    }

    @Override
    void put(CallersKey given, @Nullable Object value) {
        checkArgument(
                value != null || parts.springs().allowsNulls(),
                "Cache '%s' takes no null, since spring.cache.redis.cache-null-values is false.",
                parts.name());
        if (MappedRows.include(value)) {
            super.put(given, value);
            return;
        }
        SpringKey key = SpringKey.withNoFilter(given, parts.name());
        Codec<Object> codec = codecs.fitting(value);
        PendingChanges pending = PendingChanges.of(this);
        if (pending == null) {
            store(key, codec, new PlainEntry(value, Source.PUT));
            return;
        }
        // Now, since the caller may change the value before its commit.
        byte[] bytes;
        try {
            bytes = codec.encode(new PlainEntry(value, Source.PUT));
        } catch (Exception e) {
            warnOfLostPut(e);
            evict(given, false);
            return;
        }
        pending.put(new PendingChanges.Put(
                key, () -> decoded(codec, bytes), () -> store(key, codec, decoded(codec, bytes)), () -> evictNow(key)));
    }

    private PlainEntry decoded(Codec<Object> codec, byte[] bytes) {
        try {
            return (PlainEntry) codec.decode(bytes);
        } catch (Exception e) {
            throw new IllegalStateException("Cache '" + parts.name() + "' cannot decode what it has just encoded.", e);
        }
    }

    /** A put that Redis does not take is not tried again, since by then it could replace a later one. */
    private void store(SpringKey key, Codec<Object> codec, PlainEntry entry) {
        try {
            evictions.finishWaiting(key.columns());
            shared(key, codec).put(entry);
        } catch (BloomgateException | IllegalArgumentException e) {
            warnOfLostPut(e);
            evictNow(key);
        }
    }

    private void warnOfLostPut(Exception cause) {
        LOG.warn("Cache '{}' has lost a put, and evicts its key instead: {}", parts.name(), cause.getMessage());
    }

    @Override
    @Nullable
    ValueWrapper putIfAbsent(CallersKey given, @Nullable Object value) {
        if (MappedRows.include(value)) {
            return super.putIfAbsent(given, value);
        }
        SpringKey key = SpringKey.withNoFilter(given, parts.name());
        PendingChanges pending = PendingChanges.find(this);
        if ((value == null && !parts.springs().allowsNulls()) || (pending != null && pending.putOf(key) != null)) {
            return peek(given, null);
        }
        // Run delayed evictions first. Run later, they would remove this entry, and a second caller could win too.
        if (pending != null) {
            pending.evictNow(key.columns());
        }
        evictions.finishWaiting(key.columns());
        return shared(key, codecs.fitting(value))
                .putIfAbsent(new PlainEntry(value, Source.PUT))
                .map(entry -> new SimpleValueWrapper(((PlainEntry) entry).value()))
                .orElse(null);
    }
}
