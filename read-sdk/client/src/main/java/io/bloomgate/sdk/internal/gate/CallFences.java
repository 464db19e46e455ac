package io.bloomgate.sdk.internal.gate;

import static java.util.Objects.requireNonNull;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Fence;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One call's {@link Freshness}, and its fences, each asked for once. The keys of a {@code getAll} share one. */
public final class CallFences {
    private final @Nullable Fence fence;
    private final Duration limit;
    private final Freshness freshness;
    private boolean confirmsAbsence = true;
    private boolean sharesEarlierAsks;
    private final @Nullable Freshness toleratedLag;
    private final AtomicReference<@Nullable CompletableFuture<List<Stamp>>> forKeys = new AtomicReference<>();
    private final AtomicReference<@Nullable CompletableFuture<List<Stamp>>> forValues = new AtomicReference<>();

    /** A fence from before the call confirms "absent" only if it meets {@code toleratedLag}, which may be null. */
    CallFences(@Nullable Fence fence, Duration limit, Freshness freshness, @Nullable Freshness toleratedLag) {
        this.fence = fence;
        this.limit = limit;
        this.freshness = freshness;
        this.toleratedLag = toleratedLag;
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
                ? requireNonNull(fence).askForValuesSince(freshness.needed(), epoch, limit)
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
