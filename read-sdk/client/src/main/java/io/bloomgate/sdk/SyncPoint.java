package io.bloomgate.sdk;

import org.jspecify.annotations.Nullable;

/** When {@link Bloomgate#sync} was last called in this process. */
final class SyncPoint {
    private final Timers timers;
    private volatile @Nullable Long at;

    SyncPoint(Timers timers) {
        this.timers = timers;
    }

    /** The lock keeps an earlier time from overwriting a later one. */
    synchronized void mark() {
        at = timers.nanos();
    }

    /** Of a call that begins {@code now}, and accepts what is up to {@code toleratedNanos} old. */
    Demand demand(long now, long toleratedNanos) {
        Long last = at;
        return new Demand(now - toleratedNanos, last != null, last == null ? now : last);
    }
}
