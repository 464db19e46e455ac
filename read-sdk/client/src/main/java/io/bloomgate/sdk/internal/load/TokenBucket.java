package io.bloomgate.sdk.internal.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.internal.runtime.Timers;

/** Allows a number of events a second, and saves up one second's worth. Guava's limiter takes no injected clock. */
final class TokenBucket {
    private static final int RESERVE_DIVISOR = 4;

    private final int perSecond;
    private final Timers timers;

    @GuardedBy("this")
    private double tokens;

    @GuardedBy("this")
    private long filledAt;

    TokenBucket(int perSecond, Timers timers) {
        this.perSecond = perSecond;
        this.timers = timers;
        this.tokens = perSecond;
        this.filledAt = timers.nanos();
    }

    /** Takes a token if there is one. The last quarter of the bucket is kept for events that are urgent. */
    synchronized boolean tryTake(boolean isUrgent) {
        long now = timers.nanos();
        tokens = Math.min(perSecond, tokens + (now - filledAt) / 1e9 * perSecond);
        filledAt = now;
        if (tokens < 1 + (isUrgent ? 0 : perSecond / RESERVE_DIVISOR)) {
            return false;
        }
        tokens--;
        return true;
    }
}
