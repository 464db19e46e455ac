package io.bloomgate.sdk.internal.jdbc;

import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;

/**
 * Decides which of one thread's autocommit writes it waits for, since a loop that waited for each would be many times
 * slower. A write after a pause always waits. Writes in quick succession wait at most five times a second, and for a
 * fiftieth of their time: behind a busy loop the daemon lags, so that each wait is long.
 */
final class WaitBudget {
    private static final long LEAST_PRICE_NANOS = Duration.ofMillis(200).toNanos();
    private static final long MOST_SAVED_NANOS = 4 * LEAST_PRICE_NANOS;
    private static final int PRICE_PER_NANO_WAITED = 50;

    /** The time from which a write may wait again. It lies in the past by what has been saved up. */
    private long nextWaitAt;

    private long lastWriteAt;

    WaitBudget(long now) {
        nextWaitAt = now - MOST_SAVED_NANOS;
        lastWriteAt = now;
    }

    /** Is asked once for each write. */
    boolean allowsWait(long now) {
        if (now - lastWriteAt >= LEAST_PRICE_NANOS && nextWaitAt - now > 0) {
            nextWaitAt = now;
        }
        lastWriteAt = now;
        return now - nextWaitAt >= 0;
    }

    void charge(long began, long ended) {
        long price = Math.max(LEAST_PRICE_NANOS, PRICE_PER_NANO_WAITED * (ended - began));
        nextWaitAt = Timers.later(nextWaitAt, began - MOST_SAVED_NANOS) + price;
        lastWriteAt = ended;
    }
}
