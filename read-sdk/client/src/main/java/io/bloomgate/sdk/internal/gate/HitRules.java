package io.bloomgate.sdk.internal.gate;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Alone decides whether a hit meets a {@link Freshness}, by one feed's fences.
 *
 * <p>A fresh read needs a fence that was asked for after it began. A plain read needs one from within
 * {@code maxStaleness}. Hits renew that fence in the background, so that none has to wait. This one rule bounds what a
 * dead daemon, a silent feed or a rollback of Redis can make stale. With no feed, any value will do.
 */
record HitRules(Timers timers, @Nullable Feed feed, Duration maxStaleness) {
    private static final int FENCES_PER_MAX_STALENESS = 3;

    boolean meets(Freshness freshness, KeyState.Hit hit, Fence.@Nullable Confirmation fence, long now) {
        if (feed == null) {
            return true;
        }
        boolean meets = (fence != null && hit.stamp().covers(fence.stamp()) && freshness.isMetAt(fence.askedAt(), hit))
                || freshness.isMetWithNoFence(hit.value());
        if (meets) {
            feed.fence().renewValues(hit.stamp().epoch(), now - maxStaleness.toNanos() / FENCES_PER_MAX_STALENESS);
        }
        return meets;
    }

    /** True if a value that is not current enough may still be given, should its load fail. */
    boolean mayFallBackOn(Freshness freshness, KeyState.Hit hit, Fence.@Nullable Confirmation fence) {
        return freshness.allowsByAge(hit.value())
                || (fence != null && hit.stamp().covers(fence.stamp()) && freshness.allows(fence.askedAt(), hit));
    }

    /** True if a new fence could show that the hit is current enough. */
    boolean isWorthAFence(Freshness freshness, KeyState.Hit hit) {
        return !hit.stamp().equals(Stamp.NONE)
                && freshness.isMetAt(timers.nanos(), hit)
                && !freshness.wouldWaitLongFor(hit.value());
    }
}
