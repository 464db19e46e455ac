package io.bloomgate.sdk.internal.gate;

import static java.util.Objects.requireNonNull;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Fence;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One call's {@link Freshness}, and its fences, each asked for once. The keys of a {@code getAll} share one. */
public final class CallFences {
    private static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(null);

    private final @Nullable Fence fence;
    private final Duration limit;
    private final @Nullable Supplier<CompletableFuture<UnaryOperator<Freshness>>> learnAnnounced;
    private final AtomicReference<@Nullable CallFences> forTables = new AtomicReference<>();
    private Demand demand;
    private boolean confirmsAbsence = true;
    private boolean sharesEarlierAsks;
    private CompletableFuture<?> before = DONE;
    private @Nullable CompletableFuture<?> ready;

    // These two gain the announced writes before ready completes.
    private Freshness freshness;
    private @Nullable Freshness toleratedLag;

    private final AtomicReference<@Nullable CompletableFuture<List<Stamp>>> forKeys = new AtomicReference<>();
    private final AtomicReference<@Nullable CompletableFuture<List<Stamp>>> forValues = new AtomicReference<>();

    /**
     * A fence from before the call confirms "absent" only if it meets {@code toleratedLag}, which may be null.
     *
     * @param learnAnnounced gives what adds the announced writes to a freshness; null if they do not apply
     */
    CallFences(
            long began,
            @Nullable Fence fence,
            Duration limit,
            Freshness freshness,
            @Nullable Freshness toleratedLag,
            @Nullable Supplier<CompletableFuture<UnaryOperator<Freshness>>> learnAnnounced) {
        this.demand = Demand.plain(began);
        this.fence = fence;
        this.limit = limit;
        this.freshness = freshness;
        this.toleratedLag = toleratedLag;
        this.learnAnnounced = learnAnnounced;
    }

    /** Makes the call show an announcement that is still under way. That future must not fail. */
    CallFences after(CompletableFuture<?> announcement) {
        before = announcement;
        return this;
    }

    CallFences meeting(Demand ofThread) {
        demand = ofThread;
        return this;
    }

    public Demand demand() {
        return demand;
    }

    /** The same call's fences on the filter of tables, which only an entry that follows tables needs. */
    CallFences forTables(Function<Demand, CallFences> begin) {
        return requireNonNull(forTables.updateAndGet(known -> known != null ? known : begin.apply(demand)));
    }

    /** Completes when the call knows which announced writes it must show. */
    synchronized CompletableFuture<?> ready() {
        if (ready == null) {
            ready = learnAnnounced == null
                    ? DONE
                    : before.thenCompose(done -> requireNonNull(learnAnnounced).get())
                            .thenAccept(showing -> {
                                freshness = showing.apply(freshness);
                                toleratedLag = toleratedLag == null ? null : showing.apply(toleratedLag);
                            });
        }
        return ready;
    }

    Freshness freshness() {
        return freshness;
    }

    /** Never waits to confirm "absent", for a call that only wants a cached value. */
    public CallFences withoutKeyFence() {
        confirmsAbsence = false;
        return this;
    }

    /** Lets a hit use a request that was sent before the call, if it is late enough. "Absent" still needs a new one. */
    CallFences sharingEarlierAsks() {
        sharesEarlierAsks = true;
        return this;
    }

    boolean confirmsAbsence() {
        return confirmsAbsence;
    }

    /** The stamp that an "absent" must cover, or {@link Stamp#NONE}. The epoch tells which daemon to ask. */
    CompletableFuture<Stamp> keyFence(int partition, long epoch) {
        if (!confirmsAbsence) {
            return CompletableFuture.completedFuture(Stamp.NONE);
        }
        Stamp recent = toleratedLag == null
                ? Stamp.NONE
                : toleratedLag.stampIfMet(requireNonNull(fence).latest(Fence.Strength.KEYS, partition));
        return !recent.equals(Stamp.NONE) && recent.epoch() == epoch
                ? CompletableFuture.completedFuture(recent)
                : askOnce(Fence.Strength.KEYS, forKeys, epoch).thenApply(stamps -> stamps.get(partition));
    }

    /** Completes when the fence has its answer, or has been given up. */
    CompletableFuture<List<Stamp>> valueFence(long epoch) {
        return askOnce(Fence.Strength.VALUES, forValues, epoch);
    }

    /** Completes when a fence that is late enough for a cached value has its answer, or has been given up. */
    CompletableFuture<?> fenceForHit(long epoch) {
        return sharesEarlierAsks
                ? requireNonNull(fence).askForValuesSince(freshness.fenceNeededFrom(), epoch, limit)
                : valueFence(epoch);
    }

    /** Like {@link #valueFence(long)}, asking the daemon that was last heard. */
    CompletableFuture<?> valueFence() {
        return valueFence(requireNonNull(fence).epoch());
    }

    private CompletableFuture<List<Stamp>> askOnce(
            Fence.Strength strength, AtomicReference<@Nullable CompletableFuture<List<Stamp>>> asked, long epoch) {
        return requireNonNull(asked.updateAndGet(
                earlier -> earlier != null ? earlier : requireNonNull(fence).ask(strength, epoch, limit)));
    }
}
