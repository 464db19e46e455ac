package io.bloomgate.sdk;

import org.jspecify.annotations.Nullable;

/** Makes one cache's {@link Request}s. */
final class Requests {
    private final Timers timers;
    private final SyncPoint syncPoint;
    private final Request.@Nullable Fences fences;
    private final long maxStalenessNanos;
    private final long toleratedLagNanos;

    Requests(Timers timers, SyncPoint syncPoint, Request.@Nullable Fences fences, CacheSettings settings) {
        this.timers = timers;
        this.syncPoint = syncPoint;
        this.fences = fences;
        this.maxStalenessNanos = settings.maxStaleness().toNanos();
        this.toleratedLagNanos = settings.toleratedLag().toNanos();
    }

    Request begin(boolean fresh) {
        long now = timers.nanos();
        return fresh
                ? new Request(fences, new Demand(now, true, now), null)
                : new Request(fences, ordinary(now), toleratedLag(now));
    }

    /** Shows every commit from before that time, and what a sync demands. The cache must have a filter. */
    Request currentAsOf(long time) {
        Demand synced = syncPoint.demand(timers.nanos(), 0, true);
        long asOf = synced.isStrict() ? Timers.later(time, synced.needed()) : time;
        return new Request(fences, new Demand(asOf, true, asOf), null).sharingEarlierAsks();
    }

    /**
     * With no filter, no fence could ever show that a value has outlived a sync. While fences keep failing, each
     * announced write would empty the cache, so only {@code maxStaleness} holds then.
     */
    Demand ordinary(long now) {
        return fences == null
                ? new Demand(now - maxStalenessNanos, false, now)
                : syncPoint.demand(now, maxStalenessNanos, !fences.values().keepsFailing(now));
    }

    /** Null if the cache tolerates none. */
    @Nullable
    Demand toleratedLag(long now) {
        return toleratedLagNanos == 0 ? null : syncPoint.demand(now, toleratedLagNanos, false);
    }
}
