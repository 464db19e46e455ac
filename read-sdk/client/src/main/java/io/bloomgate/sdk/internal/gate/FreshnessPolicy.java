package io.bloomgate.sdk.internal.gate;

import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Works out each call's {@link Freshness}, from its cache's settings and the {@link KnownWrites}. */
public final class FreshnessPolicy {
    private final Timers timers;
    private final KnownWrites knownWrites;
    private final @Nullable Fence fence;
    private final Duration fenceLimit;
    private final long maxStalenessNanos;
    private final long toleratedLagNanos;

    public FreshnessPolicy(Timers timers, KnownWrites knownWrites, @Nullable Fence fence, CacheSettings settings) {
        this.timers = timers;
        this.knownWrites = knownWrites;
        this.fence = fence;
        // The other half of the deadline is for the load, should no fence come.
        this.fenceLimit = settings.deadline().dividedBy(2);
        this.maxStalenessNanos = settings.maxStaleness().toNanos();
        this.toleratedLagNanos = settings.toleratedLag().toNanos();
    }

    public CallFences begin(boolean fresh) {
        long now = timers.nanos();
        return fresh
                ? new CallFences(fence, fenceLimit, new Freshness(now, true, now), null)
                : new CallFences(fence, fenceLimit, ordinary(now), toleratedLag(now));
    }

    /** For a call that must show every commit before that time, and every known write. The cache must have a filter. */
    public CallFences currentAsOf(long time) {
        Freshness synced = knownWrites.freshness(timers.nanos(), 0, true);
        long asOf = synced.isStrict() ? Timers.later(time, synced.needed()) : time;
        return new CallFences(fence, fenceLimit, new Freshness(asOf, true, asOf), null).sharingEarlierAsks();
    }

    /**
     * The freshness of a plain read. Syncs do not apply without a filter, which has no fence to satisfy them. Announced
     * writes do not apply while fences keep failing, since each would then empty the cache.
     */
    public Freshness ordinary(long now) {
        return fence == null
                ? new Freshness(now - maxStalenessNanos, false, now)
                : knownWrites.freshness(now, maxStalenessNanos, !fence.valuesKeepFailing(now));
    }

    /** How recent a fence must be to confirm "absent" under {@code tolerateLag}; null if the cache tolerates no lag. */
    public @Nullable Freshness toleratedLag(long now) {
        return toleratedLagNanos == 0 ? null : knownWrites.freshness(now, toleratedLagNanos, false);
    }
}
