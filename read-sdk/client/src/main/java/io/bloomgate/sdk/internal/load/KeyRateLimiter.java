package io.bloomgate.sdk.internal.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Arrays;

/**
 * Limits how often each key is loaded, when it keeps failing or missing. A second's worth of loads may come at once.
 * After that a load waits, and the calls that come meanwhile share it. Keys are hashed to fixed buckets.
 *
 * <p>Reloads are counted apart, and may come ten times as often. Each announcement can call for one while a hot key's
 * change is not yet known to be visible, and so can each write to its row, or to a table that it follows. All that
 * key's readers would wait.
 */
public final class KeyRateLimiter {
    private static final int CLOCKS = 16_384;
    private static final int RELOADS_PER_LOAD = 10;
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

    synchronized Duration delay(Slot slot, boolean isReload) {
        return Duration.ofNanos(
                Math.max(0, paidUntil[clock(slot, isReload)] + interval(isReload) - SECOND - timers.nanos()));
    }

    synchronized void charge(Slot slot, boolean isReload) {
        long now = timers.nanos();
        paidUntil[clock(slot, isReload)] =
                now + Math.max(0, paidUntil[clock(slot, isReload)] - now) + interval(isReload);
    }

    private long interval(boolean isReload) {
        return isReload ? interval / RELOADS_PER_LOAD : interval;
    }

    private static int clock(Slot slot, boolean isReload) {
        return Math.floorMod(slot.hashCode() + (isReload ? CLOCKS / 2 : 0), CLOCKS);
    }

    /** A reload that fails costs as much as any other load, since the next will probably fail too. */
    synchronized void chargeFailure(Slot slot, boolean isReload) {
        paidUntil[clock(slot, isReload)] += interval - interval(isReload);
    }

    /** Undoes a {@link #charge} for a load that no other call could share, since delaying such loads saves none. */
    synchronized void refund(Slot slot, boolean isReload) {
        paidUntil[clock(slot, isReload)] -= interval(isReload);
    }
}
