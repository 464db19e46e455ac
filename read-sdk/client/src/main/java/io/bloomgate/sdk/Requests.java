package io.bloomgate.sdk;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Makes one cache's {@link Request}s. */
final class Requests {
    private final Timers timers;
    private final SyncPoint syncPoint;
    private final @Nullable Fence fence;
    private final Duration fenceLimit;
    private final long maxStalenessNanos;
    private final long toleratedLagNanos;

    Requests(Timers timers, SyncPoint syncPoint, @Nullable Fence fence, CacheSettings settings) {
        this.timers = timers;
        this.syncPoint = syncPoint;
        this.fence = fence;
        // The other half of the deadline is for the load, should no fence come.
        this.fenceLimit = settings.deadline().dividedBy(2);
        this.maxStalenessNanos = settings.maxStaleness().toNanos();
        this.toleratedLagNanos = settings.toleratedLag().toNanos();
    }

    Request begin(boolean fresh) {
        long now = timers.nanos();
        return fresh
                ? new Request(fence, fenceLimit, new Demand(now, true, now), null)
                : new Request(fence, fenceLimit, ordinary(now), toleratedLag(now));
    }

    /** Shows every commit from before that time, and what a sync demands. The cache must have a filter. */
    Request currentAsOf(long time) {
        Demand synced = syncPoint.demand(timers.nanos(), 0, true);
        long asOf = synced.isStrict() ? Timers.later(time, synced.needed()) : time;
        return new Request(fence, fenceLimit, new Demand(asOf, true, asOf), null).sharingEarlierAsks();
    }

    /**
     * With no filter, no fence could ever show that a value has outlived a sync. While fences keep failing, each
     * announced write would empty the cache, so only {@code maxStaleness} holds then.
     */
    Demand ordinary(long now) {
        return fence == null
                ? new Demand(now - maxStalenessNanos, false, now)
                : syncPoint.demand(now, maxStalenessNanos, !fence.valuesKeepFailing(now));
    }

    /** Null if the cache tolerates none. */
    @Nullable
    Demand toleratedLag(long now) {
        return toleratedLagNanos == 0 ? null : syncPoint.demand(now, toleratedLagNanos, false);
    }
}
