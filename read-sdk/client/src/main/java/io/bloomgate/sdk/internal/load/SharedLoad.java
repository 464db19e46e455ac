package io.bloomgate.sdk.internal.load;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.model.ValueLabel;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.store.LoadLease;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A process's one attempt to fill a slot, shared by all its calls for that key. It belongs to no caller, so one that
 * gives up disturbs no other.
 *
 * <ol>
 *   <li>It waits if {@link KeyRateLimiter} says that the key has been loaded too often.
 *   <li>It asks Redis for the {@link LoadLease}. The same script looks at the entry again, and if another process has
 *       filled it, the flight ends. While another process holds the lease, the flight polls. Without Redis it goes on
 *       unleased.
 *   <li>It waits for a turn under the {@link LoadCap}.
 *   <li>It runs the loader, and writes the result back unless an eviction has voided the lease. It reads a replica if
 *       the script allowed that. If the replica fails or is slow, the flight ends, and its calls turn to the primary.
 * </ol>
 *
 * <p>A load from a snapshot may be stored only if its key has not changed since that began. If it has, or a result is
 * not to be shared, each call goes on to a flight {@linkplain #startAlone of its own}, which is only the last two
 * stages.
 *
 * <p>A call may join at any point, so the flight may have learned its result before that call began. Each look, load
 * and write-back therefore takes a sequence number as it begins, and the outcome carries it as {@code asOf}. A call
 * compares that with the number at its own start, which needs no clock.
 *
 * <p><b>Threads.</b> A flight never blocks and has no lock. Its stages run one after another, each on the thread that
 * ended the one before: a caller's, Redis's, a timer's or a loader's. Calls {@link #join} from any thread, and write
 * only volatile fields. A timeout can race with a stage to end the flight, and {@link #leave} lets only the first do
 * so.
 */
public final class SharedLoad {
    private static final Duration FIRST_POLL = Duration.ofMillis(2);
    private static final Duration LONGEST_POLL = Duration.ofMillis(50);
    private static final int DEADLINES_PER_LOAD = 6;

    /** How a flight ends, unless it fails. */
    public sealed interface Outcome {
        default boolean isFromReplica() {
            return this instanceof ReplicaFailed || (this instanceof Loaded loaded && loaded.route() == Route.REPLICA);
        }
    }

    /** Another process has stored the row. {@code asOf} is the sequence number of the look that found it. */
    public record Cached(KeyState.Hit hit, long asOf) implements Outcome {}

    /**
     * The loader ran. {@code asOf} is the sequence number of the last action at which its result was known to be
     * current: the load, or a row's write-back if Redis found that nothing had evicted the key meanwhile.
     * {@code currentAt} is the time before which no commit can have escaped it.
     */
    public record Loaded(LoadTask load, Optional<Value> row, long asOf, long currentAt, Route route, boolean wasSettled)
            implements Outcome {}

    /** The replica failed, was slow, or had no row and no fence confirmed that. */
    record ReplicaFailed() implements Outcome {}

    /** The result or failure of {@code load}, which is for its own call alone. */
    public record Unshared(
            LoadTask load, Optional<Value> row, @Nullable Throwable failure) implements Outcome {}

    /** The load did not run, since its snapshot may be older than a change of the key. */
    public record SnapshotTooOld() implements Outcome {}

    /** Nothing was learned that a caller may believe without a look of its own. */
    record CheckAgain() implements Outcome {}

    /**
     * What all flights of a cache are given.
     *
     * @param deadline how long a call waits
     * @param sequence gives the next sequence number
     * @param onEnd is told of a flight's end before its callers are
     */
    record Parts(
            LoadLease.Issuer leases,
            Duration deadline,
            EventCounts stats,
            LoadCap cap,
            KeyRateLimiter keyRate,
            ReplicaPolicy replicas,
            LongSupplier sequence,
            BiConsumer<Slot, SharedLoad> onEnd) {}

    private final Parts parts;
    private final Timers timers;
    private final Slot slot;
    private final LoadTask load;
    private final LoadCap.Kind kind;
    private final LoadLease lease;
    private final LoadCap.Permit permit;
    private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile long wantedUntil;
    private volatile boolean skipMarker;
    private volatile boolean needsPrimary;
    private volatile boolean isAlone;
    private volatile boolean isWithoutRedis;
    private volatile boolean wasSettled;
    private volatile long leasedAt;
    private volatile Timers.Timer replicaTimer = () -> {};

    /** Null unless the load reads a replica. */
    private volatile Fence.@Nullable Confirmation replicaFence;

    private volatile String skipLabel = Value.UNLABELLED;

    SharedLoad(Parts parts, Slot slot, LoadTask load, LoadCap.Kind kind) {
        this.parts = parts;
        this.timers = parts.leases().timers();
        this.slot = slot;
        this.load = load;
        this.wantedUntil = timers.nanos() + parts.deadline().toNanos();
        this.lease = new LoadLease(parts.leases(), slot);
        this.permit = parts.cap().permit(this::runLoader);
        this.kind = kind;
    }

    /** Adds a call, with what it cannot use: a marker that no fence confirmed, or a value that does not decode. */
    CompletableFuture<Outcome> join(LoadTask own, boolean distrustsMarker, String refusedLabel, boolean callerWaits) {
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

    /** Has no effect once the load has begun. */
    void requirePrimary() {
        needsPrimary = true;
    }

    void start() {
        Duration delay = parts.keyRate().delay(slot);
        if (delay.isZero()) {
            acquire(FIRST_POLL);
        } else {
            load.unblockBatch();
            timers.after(delay, () -> acquire(FIRST_POLL));
        }
    }

    /** Runs the load under the cap, with no lease, for its own call. */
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
                    // Without Redis there is no lease, and this flight alone keeps the process to one load.
                    switch (failure == null ? reply.outcome() : "unavailable") {
                        case "value" -> end(new Cached(EntryStore.hit(reply, askedAt), checkedAt));
                        case "marker" -> end(new CheckAgain());
                        // The slot has an outdated key encoding. Nothing stored there would be evicted, so it is not
                        // leased.
                        case "rekeyed" -> checkSnapshot();
                        case "busy" -> pollAfter(pause);
                        case "leased" -> {
                            leasedAt = checkedAt;
                            wasSettled = !reply.text(2).equals(ValueLabel.UNSETTLED);
                            replicaFence =
                                    !needsPrimary && reply.text(2).equals(ValueLabel.FROM_REPLICA) ? fence : null;
                            checkSnapshot();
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
            // The other half is for the primary.
            replicaTimer = timers.after(parts.deadline().dividedBy(2), this::giveReplicaUp);
            cancelAtEnd(replicaTimer);
        }
        if (!permit.request(load.isBatched() ? LoadCap.Kind.FREE : lane)) {
            fail(LoadCap.tooManyWaiting());
            return;
        }
        cancelAtEnd(timers.after(parts.deadline(), () -> {
            if (permit.withdraw()) {
                lease.release();
                end(new CheckAgain());
            }
        }));
    }

    private void cancelAtEnd(Timers.Timer timer) {
        outcome.whenComplete((result, failure) -> timer.cancel());
    }

    private void giveReplicaUp() {
        // If it is still waiting for its turn, the replica is not to blame.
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
        // A loader that hangs must not keep its key from every process for ever. It keeps its turn until it returns.
        Duration limit = parts.deadline().multipliedBy(DEADLINES_PER_LOAD);
        Timers.Timer hung = timers.after(limit, () -> {
            lease.release();
            end(new CheckAgain());
            load.interrupt(route);
        });
        parts.keyRate().charge(slot);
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
        load.start(route).whenComplete((row, failure) -> {
            hung.cancel();
            replicaTimer.cancel();
            permit.end();
            if (failure != null && !(failure instanceof LoadTask.Spent)) {
                parts.stats().record(Event.LOAD_FAILURE);
                if (kind == LoadCap.Kind.RELOAD && !DatabaseFailures.include(failure)) {
                    // The loader has disowned the old value, which no later outage may bring back.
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
                parts.keyRate().refund(slot);
                lease.release();
                end(new Unshared(load, failure == null ? row : Optional.empty(), failure));
            } else if (failure != null) {
                fail(failure);
            } else if (row.isEmpty() && route == Route.REPLICA) {
                confirmAbsence();
            } else {
                long storedAt = parts.sequence().getAsLong();
                // The eviction of an insert may still be on its way, so a lease does not keep a "not found" current.
                lease.writeBack(row, route)
                        .thenAccept(held -> finish(new Loaded(
                                load,
                                row,
                                held.isPresent() && row.isPresent() ? storedAt : loadedAt,
                                currentAt,
                                route,
                                wasSettled)));
            }
        });
    }

    /**
     * A replica may lack an insert that is still to be streamed, or show a delete before the primary does. Either would
     * void the lease by the next fence, so its "not found" counts if the lease outlasts that.
     */
    private void confirmAbsence() {
        long asOf = parts.sequence().getAsLong();
        long askedAt = timers.nanos();
        parts.replicas().newFence(slot).thenAccept(fence -> {
            if (fence.equals(Stamp.NONE)) {
                turnToPrimary();
                return;
            }
            lease.writeBack(Optional.empty(), Route.REPLICA).thenAccept(held -> {
                if (held.filter(stamp -> stamp.covers(fence)).isPresent()) {
                    finish(new Loaded(load, Optional.empty(), asOf, askedAt, Route.REPLICA, true));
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
            // The flight has left first, so the callback may itself get this key.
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

    /** Makes way for the key's next flight, before any caller hears of this one's end. True only the first time. */
    private boolean leave() {
        parts.onEnd().accept(slot, this);
        return ended.compareAndSet(false, true);
    }
}
