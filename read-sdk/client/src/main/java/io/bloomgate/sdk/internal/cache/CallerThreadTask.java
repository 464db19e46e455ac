package io.bloomgate.sdk.internal.cache;

import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.load.LoadCap;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A {@link LoadTask} that its waiting caller runs. Starting it only wakes that caller, who may have stopped waiting by
 * then. Whichever of the two happens first completes {@link #turn}.
 */
final class CallerThreadTask implements LoadTask {
    private final LoaderInvoker run;

    private final OptionalLong snapshotAt;
    private final boolean readsReplicas;
    private final boolean isWithinLoad;
    private final CompletableFuture<Route> turn = new CompletableFuture<>();
    private final CompletableFuture<Optional<Value>> loaded = new CompletableFuture<>();

    private volatile LoadReads reads;

    /** Null unless it is a key of a {@link CallerBatch}. */
    private volatile @Nullable CompletableFuture<?> unblocked;

    private volatile Runnable bypassCapOfBatch = () -> {};
    private volatile LoadCap.Kind kind = LoadCap.Kind.ORDINARY;
    private volatile boolean hasReturned;

    private volatile boolean isShareable;

    CallerThreadTask(
            LoaderInvoker run, LoadReads reads, OptionalLong snapshotAt, boolean readsReplicas, boolean isWithinLoad) {
        this.isWithinLoad = isWithinLoad;
        this.run = run;
        this.reads = reads;
        this.snapshotAt = snapshotAt;
        this.readsReplicas = readsReplicas;
    }

    /** Completes when the caller is to run its loader. */
    CompletableFuture<?> turn() {
        return turn;
    }

    /** Returns the route if the task has started, and the caller must run it. After null, it can never start. */
    @Nullable
    Route takeTurnOrWithdraw() {
        return turn.cancel(false) ? null : turn.join();
    }

    /** Its caller leaves without running it. */
    void abandon() {
        if (takeTurnOrWithdraw() != null) {
            fail(new Spent());
        }
    }

    <T> CompletableFuture<T> run(Route route, Callable<? extends CompletionStage<T>> loader) {
        CompletableFuture<T> own = run.call(route, reads, loader).toCompletableFuture();
        hasReturned = true;
        return own;
    }

    /** Makes it a key of a batch. The result completes once the batch's first run should not wait for this key. */
    CompletableFuture<?> joinBatch(Runnable bypassCap) {
        bypassCapOfBatch = bypassCap;
        CompletableFuture<?> signal = new CompletableFuture<>();
        unblocked = signal;
        return signal;
    }

    /** Its key is loaded by a run of the batch's loader, which reads these. */
    void runsInBatch(LoadReads ofRun) {
        reads = ofRun;
    }

    @Override
    public void bypassCap() {
        bypassCapOfBatch.run();
    }

    @Override
    public void mark(LoadCap.Kind itsKind) {
        kind = itsKind;
    }

    LoadCap.Kind kind() {
        return kind;
    }

    @Override
    public boolean isBatched() {
        return unblocked != null;
    }

    @Override
    public void unblockBatch() {
        Optional.ofNullable(unblocked).ifPresent(signal -> signal.complete(null));
    }

    void end(Optional<Value> row, boolean shareable) {
        isShareable = shareable;
        loaded.complete(row);
    }

    void fail(Throwable failure) {
        loaded.completeExceptionally(failure);
    }

    @Override
    public CompletableFuture<Optional<Value>> start(Route route) {
        return turn.complete(route) ? loaded : CompletableFuture.failedFuture(new Spent());
    }

    /** The SDK must not interrupt a caller's thread. It can only fail a stage that the loader has returned. */
    @Override
    public boolean interrupt(Route route) {
        return hasReturned ? loaded.completeExceptionally(new TimeoutException("It did not finish.")) : isSpent();
    }

    @Override
    public LoadReads reads(Route route) {
        return reads;
    }

    @Override
    public boolean readsReplicas() {
        return readsReplicas;
    }

    @Override
    public boolean runsOnCaller() {
        return true;
    }

    @Override
    public boolean isSpent() {
        return turn.isDone();
    }

    @Override
    public OptionalLong snapshotAt() {
        return snapshotAt;
    }

    @Override
    public boolean isShareable() {
        return isShareable;
    }

    @Override
    public boolean isNested() {
        return isWithinLoad || run.hasParent();
    }
}
