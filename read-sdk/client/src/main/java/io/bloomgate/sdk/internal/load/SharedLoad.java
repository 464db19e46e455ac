package io.bloomgate.sdk.internal.load;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.store.LoadLease;
import io.bloomgate.sdk.internal.tables.LoadReads;
import io.bloomgate.sdk.internal.tables.TableFollower;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to load a key, shared by all of a process's calls for it. It belongs to no caller, so one that gives up
 * disturbs no other.
 *
 * <ol>
 *   <li>It waits if the {@link KeyRateLimiter} says that the key has been loaded too often.
 *   <li>It asks Redis for the {@link LoadLease}. The same script reads the entry again, and if another process has
 *       filled it, the attempt ends. While another process holds the lease, it polls. Without Redis it goes on with
 *       none.
 *   <li>It waits for a permit from the {@link LoadCap}.
 *   <li>It runs the loader, and stores the result unless an eviction has revoked the lease. It reads a replica if the
 *       script allowed that. If the replica fails or is slow, the attempt ends, and its calls turn to the primary.
 * </ol>
 *
 * <p>A load in an open transaction may be stored only if its key has not changed since that began. If it has, or a
 * result must not be shared, each call {@linkplain #startAlone loads alone}, which is only the last two stages.
 *
 * <p>A call may join at any point, so the result may have been learned before that call began. Each read of Redis, load
 * and write-back therefore takes a sequence number as it begins, and the outcome carries it as {@code asOf}. A call
 * compares that with the number at its own start, which needs no clock.
 *
 * <p>It never blocks and has no lock. Its stages run one after another, each on the thread that ended the one before.
 * Calls {@link #join} from any thread, and write only volatile fields. A timeout can race with a stage to end the
 * attempt, and {@link #leave} lets only the first do so.
 */
public final class SharedLoad {
    private static final Duration FIRST_POLL = Duration.ofMillis(2);
    private static final Duration LONGEST_POLL = Duration.ofMillis(50);
    private static final int DEADLINES_PER_LOAD = 6;

    /** How the attempt ends, unless it fails. */
    public sealed interface Outcome {
        default boolean isFromReplica() {
            return this instanceof ReplicaFailed || (this instanceof Loaded loaded && loaded.route() == Route.REPLICA);
        }
    }

    /** Another process has stored the row. {@code asOf} is the sequence number of the read that found it. */
    public record Cached(KeyState.Hit hit, long asOf) implements Outcome {}

    /**
     * The loader ran, and its result shows every commit before {@code currentAt}. {@code asOf} is the sequence number
     * of the load, or of a row's write-back if Redis found then that nothing had evicted the key.
     *
     * @param followed stands for the result when its tables are judged; null if it follows none
     */
    public record Loaded(
            LoadTask load,
            Optional<Value> row,
            long asOf,
            long currentAt,
            Route route,
            @Nullable Value followed) implements Outcome {}

    /** The replica failed, was slow, or gave a "not found" that no fence confirmed. */
    record ReplicaFailed() implements Outcome {}

    /** The result or failure of {@code load}, which only its own call may use. */
    public record Unshared(
            LoadTask load, Optional<Value> row, @Nullable Throwable failure) implements Outcome {}

    /** The loader did not run, since its transaction may be older than a change of the key. */
    public record SnapshotTooOld() implements Outcome {}

    /** The attempt learned nothing that a call may believe, so each must ask the gate again. */
    record CheckAgain() implements Outcome {}

    /** What all loads of a cache share. {@code onEnd} is told of a load's end before its callers are. */
    record Parts(
            LoadLease.Issuer leases,
            Duration deadline,
            EventCounts stats,
            LoadCap cap,
            KeyRateLimiter keyRate,
            ReplicaPolicy replicas,
            TableFollower tables,
            LongSupplier sequence,
            BiConsumer<Slot, SharedLoad> onEnd) {}

    private final Parts parts;
    private final Timers timers;
    private final Slot slot;
    private final LoadTask load;
    private final LoadCap.Kind kind;
    private final boolean isReload;
    private final long madeAt;
    private final LoadLease lease;
    private final LoadCap.Permit permit;
    private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    private final AtomicBoolean ended = new AtomicBoolean();
    private final AtomicInteger calls = new AtomicInteger();
    private volatile long wantedUntil;
    private volatile boolean skipMarker;
    private volatile boolean needsPrimary;
    private volatile boolean isAlone;
    private volatile boolean isWithoutRedis;
    private volatile long leasedAt;
    private volatile Timers.Timer replicaTimer = () -> {};

    /** The fence that the replica has caught up with. Null unless the load reads a replica. */
    private volatile Fence.@Nullable Confirmation replicaFence;

    private volatile String skipLabel = Value.UNLABELLED;

    SharedLoad(Parts parts, Slot slot, LoadTask load, LoadCap.Kind kind, boolean isReload) {
        this.parts = parts;
        this.timers = parts.leases().timers();
        this.slot = slot;
        this.load = load;
        this.wantedUntil = timers.nanos() + parts.deadline().toNanos();
        this.lease = new LoadLease(parts.leases(), slot);
        this.permit = parts.cap().permit(this::runLoader);
        this.kind = kind;
        this.isReload = isReload;
        this.madeAt = timers.nanos();
    }

    long ageNanos() {
        return timers.nanos() - madeAt;
    }

    /** Adds a call. The load skips the entry that this call could not use: a "not found", or the value so labelled. */
    CompletableFuture<Outcome> join(LoadTask own, boolean distrustsMarker, String refusedLabel, boolean callerWaits) {
        calls.incrementAndGet();
        wantedUntil = timers.nanos() + parts.deadline().toNanos();
        if (distrustsMarker) {
            skipMarker = true;
        }
        if (!refusedLabel.equals(Value.UNLABELLED)) {
            skipLabel = refusedLabel;
        }
        if (callerWaits && own.isNested()) {
            permit.bypassCap();
            load.bypassCap();
        }
        return outcome;
    }

    /** Keeps the load off the replicas, unless it has begun. */
    void requirePrimary() {
        needsPrimary = true;
    }

    void start() {
        Duration delay = parts.keyRate().delay(slot, isReload);
        if (delay.isZero()) {
            acquire(FIRST_POLL);
        } else {
            load.unblockBatch();
            timers.after(delay, () -> acquire(FIRST_POLL));
        }
    }

    /** Runs the load under the load limit, with no lease, for its own call. */
    void startAlone() {
        isAlone = true;
        awaitPermit();
    }

    private void acquire(Duration pause) {
        if (load.isSpent()) {
            end(new CheckAgain());
            return;
        }
        long checkedAt = parts.sequence().getAsLong();
        long askedAt = timers.nanos();
        Fence.Confirmation fence = needsPrimary ? null : parts.replicas().confirmationFor(slot, load);
        lease.acquire(skipLabel, skipMarker, fence == null ? null : fence.stamp())
                .whenComplete((reply, failure) -> {
                    isWithoutRedis = failure != null;
                    // Without Redis there is no lease, and sharing this object alone keeps the process to one load.
                    switch (failure == null ? reply.outcome() : "unavailable") {
                        case "value" -> end(new Cached(EntryStore.hit(reply, askedAt), checkedAt));
                        case "marker" -> end(new CheckAgain());
                        // The slot has an outdated key encoding. Nothing would evict a value there, so none is stored.
                        case "rekeyed" -> checkSnapshot();
                        case "busy" -> pollAfter(pause);
                        case "leased" -> {
                            leasedAt = checkedAt;

                            replicaFence = !needsPrimary && lease.allowsReplica() ? fence : null;
                            parts.tables().ready().thenRun(this::checkSnapshot);
                        }
                        default -> checkSnapshot();
                    }
                });
    }

    private void checkSnapshot() {
        load.snapshotAt()
                .ifPresentOrElse(
                        began -> lease.admitSnapshot(began).thenAccept(isCurrent -> {
                            if (isCurrent) {
                                awaitPermit();
                            } else {
                                lease.release();
                                end(new SnapshotTooOld());
                            }
                        }),
                        this::awaitPermit);
    }

    private void pollAfter(Duration pause) {
        load.unblockBatch();
        if (timers.nanos() - wantedUntil > 0) {
            end(new CheckAgain());
            return;
        }
        Duration doubled = pause.multipliedBy(2);
        timers.after(pause, () -> acquire(doubled.compareTo(LONGEST_POLL) < 0 ? doubled : LONGEST_POLL));
    }

    private void awaitPermit() {
        boolean readsReplica = replicaFence != null;
        LoadCap.Kind lane = readsReplica ? LoadCap.Kind.REPLICA : kind;
        load.mark(lane);
        if (readsReplica) {
            // The replica gets half the deadline, which leaves the other half for the primary.
            replicaTimer = timers.after(parts.deadline().dividedBy(2), this::giveReplicaUp);
            outcome.whenComplete((result, failure) -> replicaTimer.cancel());
        }
        if (!permit.request(load.isBatched() ? LoadCap.Kind.FREE : lane)) {
            fail(LoadCap.tooManyWaiting());
            return;
        }
        permit.limitWait(parts.deadline(), () -> {
            lease.release();
            end(new CheckAgain());
        });
    }

    private void giveReplicaUp() {
        // If the load is still waiting for its permit, the replica is not to blame.
        if (!permit.withdraw() && load.interrupt(Route.REPLICA)) {
            parts.replicas().pause();
        }
        turnToPrimary();
    }

    private void turnToPrimary() {
        lease.release();
        end(new ReplicaFailed());
    }

    private void runLoader() {
        if (timers.nanos() - wantedUntil > 0 || ended.get() || load.isSpent()) {
            permit.end();
            lease.release();
            end(new CheckAgain());
            return;
        }
        Fence.Confirmation fence = replicaFence;
        Route route = fence == null ? Route.PRIMARY : Route.REPLICA;
        // A loader that hangs must not keep the lease for ever. It keeps its permit until it returns.
        Duration limit = Duration.ofNanos(parts.deadline().toNanos() * DEADLINES_PER_LOAD);
        Timers.Timer hung = timers.after(limit, () -> {
            lease.release();
            end(new CheckAgain());
            load.interrupt(route);
        });
        parts.keyRate().charge(slot, isReload);
        parts.stats().record(Event.LOAD);
        if (isWithoutRedis) {
            parts.stats().record(Event.UNSTORED_LOAD);
        }
        if (route == Route.REPLICA) {
            parts.stats().record(Event.REPLICA_LOAD);
        }
        // A replica is known to be current only as of the lease, and a snapshot may be older than any call.
        long loadedAt = load.snapshotAt().isPresent()
                ? 0
                : fence == null ? parts.sequence().getAsLong() : leasedAt;
        long currentAt = load.snapshotAt().orElse(fence == null ? timers.nanos() : fence.askedAt());
        long began = load.snapshotAt().orElse(timers.nanos());
        Dependencies.Moment moment = parts.tables().momentOf(began, route);
        load.start(route).whenComplete((row, failure) -> {
            hung.cancel();
            replicaTimer.cancel();
            permit.end();
            if (failure != null && !(failure instanceof LoadTask.Spent)) {
                parts.stats().record(Event.LOAD_FAILURE);
                if (kind == LoadCap.Kind.RELOAD && !DatabaseFailures.include(failure)) {
                    // The loader has answered by throwing, as for a deleted row. No outage may serve the old value.
                    lease.dropEntry();
                }
            }
            if (failure == null && row.isEmpty()) {
                parts.stats().record(Event.NOT_FOUND);
            }
            if (failure instanceof LoadTask.Spent) {
                lease.release();
                end(new CheckAgain());
            } else if (route == Route.REPLICA && (failure != null || !load.isShareable())) {
                turnToPrimary();
            } else if (isAlone || !load.isShareable()) {
                parts.keyRate().refund(slot, isReload);
                lease.release();
                end(new Unshared(load, failure == null ? row : Optional.empty(), failure));
            } else if (failure != null) {
                parts.keyRate().chargeFailure(slot, isReload);
                fail(failure);
            } else {
                dependencies(moment, route).thenAccept(dependencies -> {
                    if (row.isPresent() || route == Route.PRIMARY) {
                        store(row, dependencies.orElse(null), loadedAt, currentAt, route);
                    } else if (dependencies.isEmpty()) {
                        confirmAbsence();
                    } else {
                        turnToPrimary();
                    }
                });
            }
        });
    }

    private CompletableFuture<Optional<Dependencies>> dependencies(Dependencies.@Nullable Moment began, Route route) {
        LoadReads reads = load.reads(route);
        return began == null || reads == null
                ? CompletableFuture.completedFuture(Optional.empty())
                : parts.tables().dependenciesOf(reads, began, route);
    }

    private void store(
            Optional<Value> row, @Nullable Dependencies dependencies, long loadedAt, long currentAt, Route route) {
        long storedAt = parts.sequence().getAsLong();
        // A replica's result may be older than any time, so only its tables' changes can speak for it.
        long began = route == Route.REPLICA ? currentAt - Value.UNKNOWN_AGE.toNanos() : currentAt;
        Value followed = dependencies == null ? null : Value.ofLoad(began, lease.mark(route), dependencies);
        lease.writeBack(row, dependencies, route, isReload || calls.get() > 1).thenAccept(held -> {
            // A lease that held proves a row current, but not a "not found": an insert may be on its way.
            long asOf = held.isPresent() && row.isPresent() ? storedAt : loadedAt;
            finish(new Loaded(load, row, asOf, currentAt, route, followed));
        });
    }

    /**
     * Confirms a replica's "not found". The replica may lack a new insert, or show a delete before the primary does.
     * Either would revoke the lease by the next fence, so the answer counts if the lease outlasts that fence.
     */
    private void confirmAbsence() {
        long asOf = parts.sequence().getAsLong();
        long askedAt = timers.nanos();
        parts.replicas().newFence(slot).thenAccept(fence -> {
            if (fence.equals(Stamp.NONE)) {
                turnToPrimary();
                return;
            }
            lease.writeBack(Optional.empty(), null, Route.REPLICA, false).thenAccept(held -> {
                if (held.filter(stamp -> stamp.covers(fence)).isPresent()) {
                    finish(new Loaded(load, Optional.empty(), asOf, askedAt, Route.REPLICA, null));
                } else {
                    turnToPrimary();
                }
            });
        });
    }

    private void finish(Loaded loaded) {
        if (loaded.row().isPresent()) {
            end(loaded);
        } else if (leave()) {
            // The callback runs after this load has left, so that it may itself get this key.
            load.reportAbsent().whenComplete((done, failure) -> outcome.complete(loaded));
        }
    }

    private void end(Outcome result) {
        if (leave()) {
            outcome.complete(result);
        }
    }

    private void fail(Throwable failure) {
        lease.release();
        if (leave()) {
            outcome.completeExceptionally(failure);
        }
    }

    /** Makes way for the key's next load, before any caller hears of this one's end. True only the first time. */
    private boolean leave() {
        parts.onEnd().accept(slot, this);
        return ended.compareAndSet(false, true);
    }
}
