package io.bloomgate.sdk.internal.cache;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.RateLimiter;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.load.DatabaseFailures;
import io.bloomgate.sdk.internal.load.EncodingException;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.read.GetOperation;
import io.bloomgate.sdk.internal.runtime.LoaderThreads;
import io.bloomgate.sdk.internal.runtime.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A read whose loader runs on the calling thread. It starts an ordinary {@link GetOperation}, and blocks until that
 * either has an answer or starts the {@link CallerThreadTask}. The thread then runs the loader, hands the encoded row
 * over to be stored and shared, and returns the loader's own object.
 */
final class DefaultCallerLookup<V> implements CallerLookup<V> {
    private static final Logger LOG = LoggerFactory.getLogger(DefaultCallerLookup.class);
    private static final RateLimiter WARNINGS = RateLimiter.create(0.1);

    private final TypedReader<?, V> reader;
    private final Threads threads;
    private final UserCode<?, V> userCode;
    private final @Nullable Key key;
    private final @Nullable Duration ttl;
    private final boolean fresh;
    private OptionalLong snapshotAt = OptionalLong.empty();
    private Predicate<Optional<V>> isToBeStored = row -> true;

    private boolean uncached;
    private boolean isAsync;
    private boolean wasDenied;
    private boolean needsPrimary;
    private String skipLabel = Value.UNLABELLED;

    /** @param key null if it has failed the key predicate */
    DefaultCallerLookup(TypedReader<?, V> reader, @Nullable Key key, @Nullable Duration ttl, boolean fresh) {
        this.reader = reader;
        this.threads = reader.threads();
        this.userCode = reader.userCode();
        this.key = key;
        this.ttl = ttl;
        this.fresh = fresh;
    }

    @Override
    public CallerLookup<V> inSnapshotSince(long nanoTime) {
        checkArgument(threads.nanos() - nanoTime >= 0, "A snapshot cannot begin in the future.");
        snapshotAt = OptionalLong.of(nanoTime);
        needsPrimary = true;
        return this;
    }

    @Override
    public CallerLookup<V> storeIf(Predicate<Optional<V>> test) {
        isToBeStored = requireNonNull(test);
        return this;
    }

    @Override
    public CallerLookup<V> usingOtherThreads() {
        isAsync = true;
        return this;
    }

    @Override
    public CallerLookup<V> uncached() {
        uncached = true;
        return this;
    }

    @Override
    public CompletableFuture<Optional<V>> get(Callable<? extends CompletionStage<Optional<V>>> loader) {
        if (key == null) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        threads.checkOpen();
        if (LoaderInvoker.isLoading(userCode.name(), key)) {
            // This key's own loader is asking, as when a service and its repository both cache it. That load stores.
            return newLoad(key).run(Route.current(), loader);
        }
        Slot slot = reader.path().entries().slot(key);
        if (!uncached) {
            reader.stats().record(Event.REQUEST);
        }
        Optional<Value> atOnce = uncached ? null : reader.answerAtOnce(slot, fresh);
        wasDenied = atOnce != null && atOnce.isEmpty();
        return atOnce == null ? call(slot, loader) : decoded(atOnce, slot, loader);
    }

    @Override
    public boolean wasDenied() {
        return wasDenied;
    }

    private CallerThreadTask newLoad(Key of) {
        // This thread has the caller's context already, and the loaderContext hook could replace it with another.
        LoaderInvoker run =
                new LoaderInvoker(threads, userCode.name(), of.spelling()::equals, UnaryOperator.identity());
        return new CallerThreadTask(
                run,
                run.newReads(List.of(of), isAsync && reader.settings().reliesOnWatching()),
                snapshotAt,
                userCode.routesByHint() && !needsPrimary);
    }

    private CompletableFuture<Optional<V>> call(Slot slot, Callable<? extends CompletionStage<Optional<V>>> loader) {
        long deadline = reader.newDeadline();
        CallerThreadTask load = newLoad(slot.key());
        GetOperation get = uncached
                ? reader.path().getUncached(slot, load, deadline)
                : reader.path().get(slot, load, deadline, skipLabel, reader.begin(fresh));
        CompletableFuture<Optional<Value>> call = get.resultByDeadline();
        boolean gaveUp = awaitTurnOrAnswer(load, get, deadline);
        Route route = load.takeTurnOrWithdraw();
        wasDenied = get.wasDenied();
        if (route == null && gaveUp) {
            call.cancel(false);
            reader.stats().record(Event.LOAD);
            return load.run(Route.PRIMARY, loader);
        }
        if (route == null) {
            return decoded(reader.await(call, deadline), slot, loader);
        }
        CompletableFuture<Optional<V>> own = load.run(route, loader);
        CompletableFuture<Optional<Value>> encoded = own.thenApply(row -> end(load, row));
        encoded.exceptionally(failure -> {
            load.fail(failure);
            return Optional.empty();
        });
        if (own.isDone() || route == Route.REPLICA) {
            threads.awaitEnd(call);
        }
        if (route == Route.REPLICA
                && (!call.isDone() || call.isCompletedExceptionally() || !isSame(call.join(), encoded))) {
            needsPrimary = true;
            return call(slot, loader);
        }
        return threads.handOver(call)
                .handle((answer, failure) -> answer)
                .thenCompose(answer -> encoded.thenCompose(ended -> own)
                        .exceptionallyCompose(failure -> fallBack(
                                get.gaveOldValue() && !DatabaseFailures.include(failure) ? null : answer, failure)));
    }

    /** Blocks. True if it gave up, which a caller in a transaction does when other loads may need its connection. */
    private boolean awaitTurnOrAnswer(CallerThreadTask load, GetOperation get, long deadline) {
        CompletableFuture<?> either = CompletableFuture.anyOf(get.result(), load.turn());
        if (snapshotAt.isEmpty()) {
            threads.awaitEnd(either);
            return false;
        }
        long halfway = deadline - (deadline - threads.nanos()) / 2;
        while (!threads.awaitEnd(either, LoaderThreads.POLL_INTERVAL)) {
            if (get.waitsForLoad()
                    && (threads.nanos() - halfway > 0 || threads.running().anyAwaitsConnection())) {
                return true;
            }
        }
        return false;
    }

    private CompletableFuture<Optional<V>> decoded(
            Optional<Value> found, Slot slot, Callable<? extends CompletionStage<Optional<V>>> loader) {
        Optional<V> row = found.flatMap(userCode::decode);
        if (found.isPresent() && row.isEmpty()) {
            skipLabel = found.get().label();
            return call(slot, loader);
        }
        return CompletableFuture.completedFuture(row);
    }

    /** Hands the loader's result to the shared load, which stores it and gives it to the other callers. */
    private Optional<Value> end(CallerThreadTask load, Optional<V> row) {
        Optional<Value> value =
                row.map(kept -> Value.loaded(new byte[0], Duration.ZERO, 0, UserCode.isEmptyResult(kept)));
        boolean shareable = !uncached && isToBeStored.test(row);
        try {
            value = shareable ? userCode.encode(row, ttl) : value;
        } catch (EncodingException e) {
            shareable = false;
            if (WARNINGS.tryAcquire()) {
                LOG.warn("{} Such values are not cached.", e.getMessage());
            }
        }
        load.end(value, shareable);
        return value;
    }

    /** True if the operation's answer is the very value that this caller loaded from the replica. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean isSame(Optional<Value> answer, CompletableFuture<Optional<Value>> own) {
        return own.isDone()
                && !own.isCompletedExceptionally()
                && answer.orElse(null) == own.join().orElse(null);
    }

    /** After the loader has failed, gives the operation's answer if it has one, as for a refresh or a spot check. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    private CompletableFuture<Optional<V>> fallBack(@Nullable Optional<Value> answer, Throwable failure) {
        Optional<V> row = answer == null ? Optional.empty() : answer.flatMap(userCode::decode);
        return answer != null && answer.isPresent() == row.isPresent()
                ? CompletableFuture.completedFuture(row)
                : CompletableFuture.failedFuture(failure);
    }
}
