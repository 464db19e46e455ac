package io.bloomgate.sdk.internal.read;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.bloomgate.format.Mode;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.gate.Gate;
import io.bloomgate.sdk.internal.load.DatabaseFailures;
import io.bloomgate.sdk.internal.load.EncodingException;
import io.bloomgate.sdk.internal.load.LoadCoordinator;
import io.bloomgate.sdk.internal.load.LoadCoordinator.Reason;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.load.ReloadTimeout;
import io.bloomgate.sdk.internal.load.ReplicaPolicy;
import io.bloomgate.sdk.internal.load.SharedLoad;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.selfcheck.AuditCheck;
import io.bloomgate.sdk.internal.selfcheck.CacheDoubt;
import io.bloomgate.sdk.internal.selfcheck.RejectionCheck;
import io.bloomgate.sdk.internal.selfcheck.SpotCheckQuota;
import io.bloomgate.sdk.internal.selfcheck.SpotCheckScheduler;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One {@code get} that the near cache could not answer. It asks the {@link Gate}, joins a {@link SharedLoad} if the
 * verdict calls for one, and asks again if that load's outcome is too old for it. Its stages run one after another,
 * each on the thread that ended the one before.
 *
 * <p>On a filter it says "absent" in two cases only. A load that began after this call did found no row, on the primary
 * or, confirmed by a fence, on a replica. Or the gate has confirmed it, and the cache is not in doubt.
 */
public final class GetOperation {
    private static final Duration NEEDLESS_LOAD_WAIT = Duration.ofSeconds(1);

    /** What all operations of a cache share. The last two are null if it has no filter. */
    record Parts(
            Timers timers,
            CacheSettings settings,
            EventCounts stats,
            LoadCoordinator loads,
            SpotCheckScheduler spotChecks,
            ReplicaPolicy replicas,
            ReloadTimeout reloads,
            AuditCheck audits,
            @Nullable CacheDoubt doubt,
            @Nullable RejectionCheck rejectionCheck) {
        boolean isDoubted() {
            return doubt != null && doubt.holds();
        }
    }

    private final Parts parts;
    private final Timers timers;
    private final Gate.KeyCheck check;
    private final LoadTask load;
    private final long deadline;

    private final long sequenceAtStart;
    private final CompletableFuture<Optional<Value>> result = new CompletableFuture<>();
    private boolean deniedWithoutFence;
    private volatile boolean deniedAfterFence;
    private volatile boolean waitsForLoad;
    private volatile boolean gaveOldValue;
    private boolean rejectedInShadow;
    private boolean needsPrimary;
    private boolean hasOldSnapshot;
    private boolean hasSkippedGate;
    private Reason lastReason = Reason.NONE;

    /** The label of the last cached value that this call could not use, which its next load must replace. */
    private String refusedLabel;

    /** A value past {@code maxStaleness}, to give if its load is refused or slow, or the database fails. */
    private volatile @Nullable Value oldValue;

    /** The answer to give if a spot check, a refresh or a {@link RejectionCheck} is slow or fails. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    private volatile @Nullable Optional<Value> answerSoFar;

    GetOperation(Parts parts, Gate.KeyCheck check, LoadTask load, long deadline) {
        this.parts = parts;
        this.timers = parts.timers();
        this.check = check;
        this.load = load;
        this.deadline = deadline;

        this.refusedLabel = check.skipLabel();
        this.sequenceAtStart = parts.loads().sequenceNow();
    }

    /**
     * If a miss is likely, it saves a round trip by asking for the lease at once. That script reads the entry too, and
     * all callers of a hot key share it.
     */
    GetOperation start() {
        boolean wasEvicted = check.wasEvicted() && !parts.loads().isSlowToLoad(check.slot());
        if ((wasEvicted || parts.loads().expectsMiss(check.slot()))
                && !parts.replicas().isOpenTo(load)
                && check.onlyNeedsEntry()) {
            hasSkippedGate = true;
            joinLoad(wasEvicted ? Reason.EVICTED : Reason.NONE);
        } else {
            askGate();
        }
        return this;
    }

    /** Asks neither the filter nor the cache, and only loads, under the load limit. */
    GetOperation startUncached() {
        loadAlone();
        return this;
    }

    /** The result, with no timer. Whoever waits for it must keep the deadline, as by calling {@link #expire}. */
    public CompletableFuture<Optional<Value>> result() {
        return result;
    }

    /** The result, which completes by the deadline. */
    public CompletableFuture<Optional<Value>> resultByDeadline() {
        if (!result.isDone()) {
            timers.unlessDone(result, deadline, this::expire);
        }
        return result;
    }

    /** Ends this operation with the best answer that it has so far, or else with a {@code DeadlineException}. */
    public void expire() {
        if (!result.isDone()) {
            fail(parts.settings().deadlinePassed());
        }
    }

    /** True if the key is not in the filter, and a fence has confirmed that. */
    public boolean wasDenied() {
        return deniedAfterFence;
    }

    /** True once it waits for a load, and no longer for Redis or a fence. */
    public boolean waitsForLoad() {
        return waitsForLoad;
    }

    /** True if the result is a value past {@code maxStaleness}, given in place of the load's result. */
    public boolean gaveOldValue() {
        return gaveOldValue;
    }

    private Duration timeLeft() {
        return Duration.ofNanos(Math.max(0, deadline - timers.nanos()));
    }

    private void askGate() {
        if (result.isDone()) {
            return;
        }
        hasSkippedGate = false;
        check.decide().whenComplete((verdict, failure) -> {
            oldValue = null;
            if (failure != null) {
                fail(failure);
            } else if (verdict instanceof Gate.Stale stale) {
                onStale(stale);
            } else if (verdict instanceof Gate.TableChanged changed) {
                check.forgetNearEntry();
                refusedLabel = changed.entry().label();
                joinLoad(Reason.TABLE_CHANGED);
            } else if (verdict instanceof Gate.Found found && isTooOld(found.value())) {
                check.forgetNearEntry();
                onStale(new Gate.Stale(found.value(), !check.freshness().isStrict()));
            } else if (verdict instanceof Gate.Absent absent && isTooOld(absent.marker())) {
                joinLoad(Reason.OUTDATED);
            } else if (verdict instanceof Gate.Found && check.isFresh() && parts.isDoubted()) {
                // A doubted cache's loader may read tables whose changes evict nothing, so no cached value is fresh.
                refusedLabel = Value.ANY_LABEL;
                joinLoad(Reason.OUTDATED);
            } else if (verdict instanceof Gate.Found found) {
                onFound(found);
            } else if (verdict instanceof Gate.Absent absent) {
                onAbsent(absent);
            } else if (verdict instanceof Gate.Unconfirmed unconfirmed) {
                onUnconfirmed(unconfirmed);
            } else if (needsPrimary) {
                joinLoad(Reason.NOT_FROM_REPLICA);
            } else if (parts.replicas().isOpenTo(load)) {
                check.awaitRecentFence().thenRun(() -> joinLoad(Reason.NONE));
            } else {
                joinLoad(Reason.NONE);
            }
        });
    }

    private void onFound(Gate.Found found) {
        parts.stats().record(found.isNear() ? Event.NEAR_HIT : Event.REDIS_HIT);
        parts.loads().sawRow(check.slot());
        if (!found.isNear()) {
            parts.loads().countRead(false);
        }
        Value value = found.value();
        if (parts.loads().isDueForRefresh(check.slot(), value)) {
            parts.stats().record(Event.REFRESH);
            if (load.runsOnCaller()) {
                // This one caller stays to run the load, while the others go on getting the value.
                answerSoFar = Optional.of(value);
                refusedLabel = value.label();
                joinLoad(Reason.REFRESH);
                giveAnswerSoFarIfSlow();
                return;
            }
            // The refresh starts first, since completing the result runs the caller's code, which may read again.
            parts.loads().join(check.slot(), load, Reason.REFRESH, value.label());
        } else if (staysForAudit(value, Optional.of(value))) {
            return;
        }
        result.complete(Optional.of(value));
    }

    private boolean isTooOld(@Nullable Value entry) {
        return entry != null && parts.audits().audit().isTooOld(entry, timers.nanos());
    }

    /** Begins an audit of this hit, if one is due. True if the caller must run that load, and so gets its result. */
    private boolean staysForAudit(Value entry, Optional<Value> answer) {
        Optional<CompletableFuture<SharedLoad.Outcome>> audit =
                parts.audits().begin(check.slot(), entry, answer.isEmpty(), load);
        if (audit.isEmpty() || !load.runsOnCaller()) {
            return false;
        }
        answerSoFar = answer;
        waitsForLoad = true;
        follow(audit.get());
        giveAnswerSoFarIfSlow();
        return true;
    }

    private void onStale(Gate.Stale stale) {
        oldValue = stale.mayFallBack() ? stale.value() : null;
        refusedLabel = stale.value().label();
        joinLoad(stale.mayFallBack() ? Reason.RELOAD : Reason.OUTDATED);
    }

    private boolean giveOldValue() {
        Value old = oldValue;
        if (old != null && !result.isDone()) {
            parts.stats().record(Event.STALE_HIT);
            gaveOldValue = true;
            result.complete(Optional.of(old));
        }
        return old != null;
    }

    private void onAbsent(Gate.Absent absent) {
        if (absent.denied()) {
            deniedAfterFence = true;
        }
        if (absent.mode() == Mode.SHADOW && absent.denied() && !rejectedInShadow) {
            rejectedInShadow = true;
            parts.stats().record(Event.SHADOW_REJECTION);
        }
        if (absent.mode() == Mode.SHADOW || parts.isDoubted()) {
            joinLoad(Reason.NOT_ENFORCED);
        } else if (absent.marker() != null) {
            if (!staysForAudit(absent.marker(), Optional.empty())) {
                reject();
            }
        } else if (parts.spotChecks().take(quota(), result)) {
            spotCheck();
        } else if (quota().firstLoads().isDone()) {
            reject();
        } else {
            // The rejection waits for the first spot checks. Those may be in this key's batch, which must not wait.
            load.unblockBatch();
            quota().firstLoads().thenRun(this::reject);
        }
    }

    private SpotCheckQuota quota() {
        return requireNonNull(parts.doubt()).quota();
    }

    private void reject() {
        if (parts.isDoubted()) {
            joinLoad(Reason.NOT_ENFORCED);
        } else {
            parts.stats().record(Event.REJECTION);
            result.complete(Optional.empty());
        }
    }

    private void onUnconfirmed(Gate.Unconfirmed unconfirmed) {
        if (unconfirmed.mode() != Mode.ENFORCE || parts.isDoubted()) {
            joinLoad(Reason.NOT_ENFORCED);
            return;
        }
        deniedWithoutFence = unconfirmed.denied();
        parts.stats().record(Event.UNCONFIRMED);
        joinLoad(Reason.UNCONFIRMED);
    }

    /** Tests the filter's "absent" with a load. If that is slow or fails, the confirmed answer stands. */
    private void spotCheck() {
        answerSoFar = Optional.empty();
        parts.stats().record(Event.SPOT_CHECK);
        joinLoad(Reason.SPOT_CHECK);
        if (parts.settings().toleratedLag().isZero() || load.runsOnCaller()) {
            giveAnswerSoFarIfSlow();
        } else {
            giveAnswerSoFar();
        }
    }

    private void giveAnswerSoFarIfSlow() {
        timers.after(Comparators.min(timeLeft().dividedBy(2), NEEDLESS_LOAD_WAIT), this::giveAnswerSoFar);
    }

    private void joinLoad(Reason reason) {
        if (result.isDone()) {
            return;
        }
        lastReason = reason;
        waitsForLoad = true;
        CompletableFuture<SharedLoad.Outcome> sharedLoad = parts.loads().join(check.slot(), load, reason, refusedLabel);
        follow(sharedLoad);
        if (reason == Reason.RELOAD) {
            parts.reloads().await(sharedLoad, load.runsOnCaller(), timeLeft(), this::giveOldValue);
        }
    }

    private void loadAlone() {
        if (!result.isDone()) {
            waitsForLoad = true;
            follow(parts.loads().alone(check.slot(), load, lastReason));
        }
    }

    private void follow(CompletableFuture<SharedLoad.Outcome> sharedLoad) {
        sharedLoad.whenComplete((outcome, failure) -> {
            if (failure == null) {
                onOutcome(outcome);
            } else if (failure instanceof EncodingException && deniedAfterFence) {
                // The codec refused the row, but it is a row, so the filter's "absent" must be checked.
                answerSoFar = null;
                requireNonNull(parts.rejectionCheck())
                        .run(check.slot().key(), load)
                        .thenRun(() -> fail(failure));
            } else {
                fail(failure);
            }
        });
    }

    @SuppressWarnings("ReferenceEquality")
    private void onOutcome(SharedLoad.Outcome outcome) {
        if (lastReason == Reason.NONE) {
            parts.loads().countRead(outcome instanceof SharedLoad.Loaded);
        } else if (lastReason == Reason.EVICTED && check.wasEvicted()) {
            // No value has come back, so the key's next calls must read Redis, which may hold a "not found".
            check.forgetNearEntry();
        }
        if (outcome instanceof SharedLoad.Unshared own && own.load() == load) {
            if (own.failure() == null) {
                onLoaded(own.row());
            } else {
                fail(own.failure());
            }
        } else if (outcome instanceof SharedLoad.Unshared
                || (outcome instanceof SharedLoad.SnapshotTooOld
                        && load.snapshotAt().isPresent())) {
            hasOldSnapshot = load.snapshotAt().isPresent();
            if (lastReason != Reason.REFRESH || !giveAnswerSoFar()) {
                loadAlone();
            }
        } else if (outcome instanceof SharedLoad.Cached cached
                && isAfterCallBegan(cached.asOf())
                && !cached.hit().value().label().equals(check.skipLabel())
                && check.accepts(cached.hit())
                && !isTooOld(cached.hit().value())
                && !(check.isFresh() && parts.isDoubted())) {
            ifTablesAllow(cached.hit().value(), outcome, () -> {
                if (hasSkippedGate) {
                    // The value may be of any age, so it may be due for a refresh or an audit.
                    hasSkippedGate = false;
                    onFound(new Gate.Found(cached.hit().value(), false));
                } else {
                    parts.stats().record(Event.REDIS_HIT);
                    result.complete(Optional.of(cached.hit().value()));
                }
            });
        } else if (outcome instanceof SharedLoad.Loaded loaded && accepts(loaded)) {
            ifTablesAllow(needsNoJudging(loaded) ? null : loaded.followed(), outcome, () -> take(loaded));
        } else {
            tryAgain(outcome);
        }
    }

    private void ifTablesAllow(@Nullable Value entry, SharedLoad.Outcome outcome, Runnable use) {
        if (entry == null) {
            use.run();
            return;
        }
        check.tablesAllow(entry).thenAccept(allow -> {
            if (allow) {
                use.run();
            } else {
                tryAgain(outcome);
            }
        });
    }

    /** True for a load on the primary that this caller ran, or that began after the call did. */
    private boolean needsNoJudging(SharedLoad.Loaded loaded) {
        return loaded.route() == Route.PRIMARY
                && (load.isSpent() || loaded.currentAt() - check.demand().began() >= 0);
    }

    @SuppressWarnings("ReferenceEquality")
    private void take(SharedLoad.Loaded loaded) {
        if (loaded.followed() != null) {
            check.demand()
                    .passOn(new LoadReads.Taken(requireNonNull(loaded.followed().dependencies())));
        }
        if (loaded.load() != load && !result.isDone() && lastReason != Reason.REFRESH) {
            parts.stats().record(Event.SHARED_LOAD);
        }
        onLoaded(loaded.row());
    }

    private void tryAgain(SharedLoad.Outcome outcome) {
        if (load.isSpent()) {
            fail(new LoadTask.Spent());
            return;
        }
        if (outcome instanceof SharedLoad.Cached cached && isAfterCallBegan(cached.asOf())) {
            refusedLabel = cached.hit().value().label();
        }
        needsPrimary |= outcome.isFromReplica();
        askGate();
    }

    /** A load counts if it is current enough, or if this caller ran it on the primary, as it would with no cache. */
    @SuppressWarnings("ReferenceEquality")
    private boolean accepts(SharedLoad.Loaded loaded) {
        if (load.isSpent() && loaded.route() == Route.PRIMARY) {
            return true;
        }
        // A replica had caught up with a fence. If this call began the load, rounds had raised that fence far enough.
        boolean isByFence = loaded.route() == Route.REPLICA && loaded.load() == load;
        return isAfterCallBegan(loaded.asOf())
                && (isByFence
                        ? check.freshness().isMetByFenceAt(loaded.currentAt())
                        : check.freshness().isMetByLoadAt(loaded.currentAt()));
    }

    /** What a load learned before this call began may predate an insert, or the caller's own invalidation. */
    private boolean isAfterCallBegan(long asOf) {
        return asOf > sequenceAtStart;
    }

    private void onLoaded(Optional<Value> row) {
        // The row of an old snapshot may have been deleted since, so it proves nothing against the filter.
        boolean foundRow = !hasOldSnapshot && row.filter(Value::provesRow).isPresent();
        if (!foundRow && !hasOldSnapshot && parts.isDoubted()) {
            requireNonNull(parts.doubt()).foundNoRow(check.slot());
        }
        if (foundRow) {
            parts.loads().sawRow(check.slot());
        }
        if (foundRow && deniedAfterFence) {
            answerSoFar = row;
            boolean wasDoubted = parts.isDoubted();
            CompletableFuture<?> checked = requireNonNull(parts.rejectionCheck())
                    .run(check.slot().key(), load)
                    .thenAccept(this::countIfWrongInShadow);
            if (!wasDoubted) {
                // The caller waits, so that none of its later calls is rejected if this one proves the filter wrong.
                checked.thenRun(() -> result.complete(row));
                return;
            }
        } else if (foundRow && deniedWithoutFence) {
            requireNonNull(parts.rejectionCheck()).leaveToDaemon(check.slot().key());
        }
        result.complete(row);
    }

    /** Under {@code tolerateLag} even a row that is merely new would have been called absent, so that counts too. */
    private void countIfWrongInShadow(boolean provedWrong) {
        if (rejectedInShadow && (provedWrong || !parts.settings().toleratedLag().isZero())) {
            parts.stats().record(Event.SHADOW_WRONG);
        }
    }

    private void fail(Throwable failure) {
        if (!(DatabaseFailures.include(failure) && giveOldValue()) && !giveAnswerSoFar()) {
            check.demand().passOn(new LoadReads.Unseen("A load went on after another cache's load had failed."));
            result.completeExceptionally(failure);
        }
    }

    /** False if there is no answer yet, or if it is "absent" and the cache has come into doubt meanwhile. */
    private boolean giveAnswerSoFar() {
        Optional<Value> answer = answerSoFar;
        if (answer == null || (answer.isEmpty() && parts.isDoubted())) {
            return false;
        }
        result.complete(answer);
        return true;
    }
}
