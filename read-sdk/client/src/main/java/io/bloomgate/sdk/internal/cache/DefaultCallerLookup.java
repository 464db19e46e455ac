package io.bloomgate.sdk.internal.cache;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.RateLimiter;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.gate.CallFences;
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
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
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

    /** One {@link GetOperation}, with the task that it starts if the caller is to load. */
    record Attempt(CallerThreadTask load, GetOperation get, long deadline) {
        CompletableFuture<?> turnOrAnswer() {
            return CompletableFuture.anyOf(get.resultByDeadline(), load.turn());
        }
    }

    private final TypedReader<?, V> reader;
    private final Threads threads;
    private final UserCode<?, V> userCode;
    private final @Nullable Key key;
    private final @Nullable Duration ttl;
    private final boolean fresh;
    private OptionalLong snapshotAt = OptionalLong.empty();
    private Predicate<Optional<V>> isToBeStored = row -> true;

    private Predicate<? super V> provesNoRow = UserCode::isEmptyResult;
    private boolean isWithinLoad;
    private boolean uncached;
    private boolean isAsync;
    private boolean wasDenied;
    private boolean needsPrimary;
    private String skipLabel = Value.UNLABELLED;

    // What whenReady has done for get: it has found the answer in memory, or else begun an attempt.
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    private @Nullable Optional<V> found;

    private @Nullable Attempt begun;

    /** The key's slot, for the first attempt. A later one hashes the key again, since its encoding may have changed. */
    private @Nullable Slot hashed;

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
    public CallerLookup<V> provesNoRowIf(Predicate<? super V> test) {
        provesNoRow = requireNonNull(test);
        return this;
    }

    @Override
    public CallerLookup<V> withinLoad() {
        isWithinLoad = true;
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
    public <T> CompletableFuture<T> whenReady(Supplier<CompletableFuture<T>> next) {
        threads.checkOpen();
        if (isAskedByOwnLoader()) {
            return next.get();
        }
        found = answerAtOnce();
        if (found != null && found.filter(row -> !provesNoRow.test(row)).isPresent()) {
            return next.get();
        }
        Attempt attempt = found == null ? begin() : null;
        begun = attempt;
        // The stages are attached before the signal can come, so that none of them runs on this thread.
        CompletableFuture<?> signal = new CompletableFuture<>();
        CompletableFuture<T> result = threads.handOver(signal)
                .thenCompose(ready -> attempt != null && attempt.load().turn().isDone()
                        ? signal.thenComposeAsync(turn -> goOn(next), threads.loaders())
                        : goOn(next));
        (attempt == null ? CompletableFuture.completedFuture(null) : attempt.turnOrAnswer())
                .whenComplete((either, failure) -> signal.complete(null));
        return result;
    }

    /** If {@code next} does not call {@link #get} after all, the load must not keep its lease and its permit. */
    private <T> CompletableFuture<T> goOn(Supplier<CompletableFuture<T>> next) {
        try {
            return next.get();
        } finally {
            Optional.ofNullable(begun).ifPresent(attempt -> attempt.load().abandon());
        }
    }

    @Override
    public CompletableFuture<Optional<V>> get(Callable<? extends CompletionStage<Optional<V>>> loader) {
        threads.checkOpen();
        Attempt attempt = begun;
        begun = null;
        if (attempt != null) {
            return call(attempt, loader);
        }
        if (isAskedByOwnLoader()) {
            return newLoad().run(Route.current(), loader);
        }
        Optional<V> atOnce = found == null ? answerAtOnce() : found;
        return atOnce == null ? call(begin(), loader) : CompletableFuture.completedFuture(atOnce);
    }

    /**
     * True if this key's own loader is asking, as when a service and its repository both cache it. That load stores.
     */
    boolean isAskedByOwnLoader() {
        return key != null && LoaderInvoker.isLoading(userCode.name(), key);
    }

    /** Answers from this process's memory. Null means that an attempt must {@link #begin}. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    @Nullable
    Optional<V> answerAtOnce() {
        if (key == null) {
            return Optional.empty();
        }
        if (uncached) {
            return null;
        }
        reader.stats().record(Event.REQUEST);
        hashed = reader.path().entries().slot(key);
        Optional<Value> atOnce = reader.answerAtOnce(hashed, fresh);
        wasDenied = atOnce != null && atOnce.isEmpty();
        return atOnce == null ? null : decoded(atOnce);
    }

    @Override
    public Optional<V> getIfNear(Predicate<? super V> test) {
        threads.checkOpen();
        Value held = key == null || uncached
                ? null
                : reader.heldNear(reader.path().entries().slot(key), fresh);
        Optional<V> row =
                held == null ? Optional.empty() : userCode.decode(held).filter(test);
        if (row.isPresent()) {
            reader.stats().record(Event.REQUEST);
            reader.stats().record(Event.NEAR_HIT);
        }
        return row;
    }

    @Override
    public boolean wasDenied() {
        return wasDenied;
    }

    TypedReader<?, V> reader() {
        return reader;
    }

    Key key() {
        return requireNonNull(key);
    }

    boolean isFresh() {
        return fresh;
    }

    /**
     * Runs a loader for these keys. This thread has the caller's context, which the loaderContext hook could replace.
     */
    LoaderInvoker invokerFor(Predicate<String> spellings) {
        return new LoaderInvoker(threads, userCode.name(), spellings, UnaryOperator.identity());
    }

    CallerThreadTask newLoad() {
        LoaderInvoker run = invokerFor(key().spelling()::equals);
        return new CallerThreadTask(
                run,
                run.newReads(List.of(key()), isAsync && reader.settings().reliesOnWatching()),
                snapshotAt,
                userCode.routesByHint() && !needsPrimary,
                isWithinLoad);
    }

    void keepToPrimary() {
        needsPrimary = true;
    }

    private Attempt begin() {
        long deadline = reader.newDeadline();
        CallerThreadTask load = newLoad();
        return uncached
                ? new Attempt(
                        load, reader.path().getUncached(reader.path().entries().slot(key()), load, deadline), deadline)
                : begin(load, deadline, reader.begin(fresh));
    }

    Attempt begin(CallerThreadTask load, long deadline, CallFences fences) {
        Slot slot = hashed == null ? reader.path().entries().slot(key()) : hashed;
        hashed = null;
        return new Attempt(load, reader.path().get(slot, load, deadline, skipLabel, fences), deadline);
    }

    /** Null if the attempt has answered. Otherwise it has started its task, which the caller must run on that route. */
    @Nullable
    Route takeTurnOrWithdraw(Attempt attempt) {
        Route route = attempt.load().takeTurnOrWithdraw();
        wasDenied = attempt.get().wasDenied();
        return route;
    }

    private CompletableFuture<Optional<V>> call(
            Attempt attempt, Callable<? extends CompletionStage<Optional<V>>> loader) {
        CallerThreadTask load = attempt.load();
        CompletableFuture<Optional<Value>> call = attempt.get().result();
        boolean gaveUp = awaitOrGiveUp(attempt.turnOrAnswer(), attempt.get()::waitsForLoad, attempt.deadline());
        Route route = takeTurnOrWithdraw(attempt);
        if (route == null && gaveUp) {
            call.cancel(false);
            reader.stats().record(Event.LOAD);
            return load.run(Route.PRIMARY, loader);
        }
        if (route == null) {
            Optional<V> row = answerOf(attempt);
            return row == null ? call(begin(), loader) : CompletableFuture.completedFuture(row);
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
            return call(begin(), loader);
        }
        return threads.handOver(call)
                .handle((answer, failure) -> answer)
                .thenCompose(answer -> encoded.thenCompose(ended -> own).exceptionallyCompose(failure -> {
                    Optional<V> row = fallBack(attempt, answer, failure);
                    return row == null
                            ? CompletableFuture.failedFuture(failure)
                            : CompletableFuture.completedFuture(row);
                }));
    }

    /** Blocks. True if it gave up, which a caller in a transaction does when other loads may need its connection. */
    boolean awaitOrGiveUp(CompletableFuture<?> awaited, BooleanSupplier waitsForLoad, long deadline) {
        if (snapshotAt.isEmpty()) {
            threads.awaitEnd(awaited);
            return false;
        }
        long halfway = deadline - (deadline - threads.nanos()) / 2;
        while (!threads.awaitEnd(awaited, LoaderThreads.POLL_INTERVAL)) {
            if (waitsForLoad.getAsBoolean()
                    && (threads.nanos() - halfway > 0 || threads.running().anyAwaitsConnection())) {
                return true;
            }
        }
        return false;
    }

    /** The answer of an attempt that needed no load of this caller's. Null if another attempt must replace it. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    @Nullable
    Optional<V> answerOf(Attempt attempt) {
        return decoded(reader.await(attempt.get().result(), attempt.deadline()));
    }

    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    private @Nullable Optional<V> decoded(Optional<Value> value) {
        Optional<V> row = value.flatMap(userCode::decode);
        if (value.isPresent() && row.isEmpty()) {
            skipLabel = value.get().label();
            return null;
        }
        return row;
    }

    /** Hands the loader's result to the shared load, which stores it and gives it to the other callers. */
    Optional<Value> end(CallerThreadTask load, Optional<V> row) {
        Optional<Value> value = row.map(kept -> Value.loaded(new byte[0], Duration.ZERO, 0, provesNoRow.test(kept)));
        boolean shareable = !uncached && isToBeStored.test(row);
        try {
            value = shareable ? userCode.encode(row, ttl, provesNoRow) : value;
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

    /** After the loader has failed: the operation's answer if it has one, as for a refresh or a spot check. Or null. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    @Nullable
    Optional<V> fallBack(Attempt attempt, @Nullable Optional<Value> answer, Throwable failure) {
        boolean mayGive = !attempt.get().gaveOldValue() || DatabaseFailures.include(failure);
        return answer != null && mayGive ? decoded(answer) : null;
    }
}
