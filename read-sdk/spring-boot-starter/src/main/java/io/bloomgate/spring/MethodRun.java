package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Codec;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/** One call of a cached method, as a loader. It keeps what the method answered, which its caller must get unchanged. */
final class MethodRun {
    /** Set while the thread runs a method whose result a cache on a filter may store. */
    private static final ThreadLocal<Boolean> IS_IN_FILTERED_LOAD = ThreadLocal.withInitial(() -> false);

    private final CacheParts cache;
    private final CachedMethod method;
    private final Callable<?> body;
    private final Predicate<@Nullable Object> mayStore;
    private volatile @Nullable CompletableFuture<Optional<Object>> answer;
    private volatile boolean hasRunApart;
    private volatile boolean hasWritten;
    private volatile boolean mayHaveReadTable;
    private volatile boolean sawOwnRows;
    private volatile @Nullable Begun begun;

    /** A read of the cache that has begun for this call, on a thread that must not block. */
    private record Begun(SpringKey key, CallerLookup<Object> lookup) {}

    /** @param mayStore the opposite of the annotation's {@code unless} */
    MethodRun(CacheParts cache, CachedMethod method, Callable<?> body, Predicate<@Nullable Object> mayStore) {
        this.cache = cache;
        this.method = method;
        this.body = body;
        this.mayStore = mayStore;
    }

    /** Such a load stays cached until its row changes, so it must take no stale row from a cache with no filter. */
    static boolean isInFilteredLoad() {
        return IS_IN_FILTERED_LOAD.get();
    }

    /** Takes off what futures and Spring's interceptor put around an exception. */
    static Throwable thrown(Throwable failure) {
        Throwable cause =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        return cause instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : cause;
    }

    CachedMethod method() {
        return method;
    }

    void keep(SpringKey key, CallerLookup<Object> lookup) {
        begun = new Begun(key, lookup);
    }

    /** Gives the kept read, once. One for a key with too many columns has failed, and is dropped. */
    Optional<CallerLookup<Object>> takeBegun(SpringKey key) {
        Optional<Begun> kept = Optional.ofNullable(begun);
        begun = null;
        return kept.filter(own -> own.key().columns().size() == key.columns().size())
                .map(Begun::lookup);
    }

    /** Runs the method as it would run with no cache. */
    CompletableFuture<Optional<Object>> run() {
        return run(body);
    }

    private CompletableFuture<Optional<Object>> run(Callable<?> call) {
        long writesBefore = cache.statements().writeCount();
        long statementsBefore = cache.statements().count();
        CompletableFuture<Optional<Object>> result;
        try {
            result = method.returns().unwrap(call.call());
        } catch (Exception e) {
            result = CompletableFuture.failedFuture(e);
        }
        hasWritten = cache.statements().writeCount() != writesBefore;
        boolean hasReadTable = cache.statements().count() != statementsBefore;
        if (hasReadTable) {
            method.hasReadTable().set(true);
        }
        mayHaveReadTable =
                hasReadTable || cache.statements().mayMissReads(method.returns().isFuture());
        answer = result;
        return result;
    }

    /** Runs it for a result that may be stored. Empty if it throws the exception that stands for a missing row. */
    CompletableFuture<Optional<Object>> load() {
        boolean wasInFilteredLoad = isInFilteredLoad();
        IS_IN_FILTERED_LOAD.set(wasInFilteredLoad || cache.settings().filter() != null);
        try {
            return run(() -> cache.orm().isolated(body, () -> hasRunApart = true))
                    .exceptionallyCompose(failure -> method.missingRows().isRemembered(thrown(failure))
                            ? CompletableFuture.completedFuture(Optional.empty())
                            : CompletableFuture.failedFuture(failure));
        } finally {
            IS_IN_FILTERED_LOAD.set(wasInFilteredLoad);
            sawOwnRows = cache.callers().seesOwnRows();
        }
    }

    /**
     * A load's entities belong to the load's own session. So its caller gets a copy, as from a hit, whose lazy
     * associations load in the caller's session, where changes to them are tracked. If no copy can be made, a method
     * that wrote nothing runs again, in that session.
     */
    CompletableFuture<Optional<Object>> forCallersSession(Optional<Object> row) {
        Optional<Object> copy = row.flatMap(this::copyForCallersSession);
        return copy.isPresent() || row.isEmpty() || hasWritten
                ? CompletableFuture.completedFuture(copy.or(() -> row))
                : run();
    }

    /** Empty if a copy is needed, and none can be made. */
    Optional<Object> copyForCallersSession(Object row) {
        if (!hasRunApart) {
            return Optional.of(row);
        }
        try {
            Codec<Object> codec = cache.valueCodecs().apply(cache.valueTypeOf(method.returns()));
            return Optional.of(codec.decode(codec.encode(row)));
        } catch (Exception cannotBeCached) {
            return Optional.empty();
        }
    }

    boolean hasRunApart() {
        return hasRunApart;
    }

    boolean hasWritten() {
        return hasWritten;
    }

    boolean mayHaveReadTable() {
        return mayHaveReadTable;
    }

    /** Null if the method has not run. */
    @Nullable
    CompletableFuture<Optional<Object>> answer() {
        return answer;
    }

    boolean mayStore(Optional<Object> row) {
        if (sawOwnRows) {
            return false;
        }
        // An exception has no result for the expression to look at.
        if (requireNonNull(answer).isCompletedExceptionally()) {
            return true;
        }
        // Where the method has a not-found-exception, its null would come back as that.
        boolean keepsNull =
                cache.springs().allowsNulls() && !method.missingRows().hasException();
        return (row.isPresent() || keepsNull) && mayStore.test(row.orElse(null));
    }
}
