package io.bloomgate.sdk.internal.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Arrays;

/**
 * Limits how often each key is loaded, when it keeps being evicted, failing or missing. A second's worth of loads may
 * come at once. After that a load waits, and the calls that come meanwhile share it. Keys are hashed to fixed buckets.
 */
public final class KeyRateLimiter {
    private static final int CLOCKS = 16_384;
    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    private final long interval;
    private final Timers timers;

    /** For each bucket, when its loads so far would have ended, had they been evenly spaced. */
    @GuardedBy("this")
    private final long[] paidUntil = new long[CLOCKS];

    public KeyRateLimiter(int loadsPerSecond, Timers timers) {
        this.interval = SECOND / loadsPerSecond;
        this.timers = timers;
        Arrays.fill(paidUntil, timers.nanos());
    }

    synchronized Duration delay(Slot slot) {
        return Duration.ofNanos(Math.max(0, paidUntil[clock(slot)] + interval - SECOND - timers.nanos()));
    }

    synchronized void charge(Slot slot) {
        long now = timers.nanos();
        paidUntil[clock(slot)] = now + Math.max(0, paidUntil[clock(slot)] - now) + interval;
    }

    private static int clock(Slot slot) {
        return Math.floorMod(slot.hashCode(), CLOCKS);
    }

    /** Undoes a {@link #charge} for a load that no other call could share, since delaying such loads saves none. */
    synchronized void refund(Slot slot) {
        paidUntil[clock(slot)] -= interval;
    }
}
