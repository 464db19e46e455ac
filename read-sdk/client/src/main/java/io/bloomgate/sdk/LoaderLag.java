package io.bloomgate.sdk;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Whether one cache's loader has lately been seen to lag, and which keys' loads cannot be trusted then. */
final class LoaderLag {
    private static final long LONGEST_LAG_NANOS = Duration.ofMinutes(1).toNanos();
    private static final long DISTRUST_NANOS = Duration.ofMinutes(10).toNanos();

    private final Timers timers;
    private final RecentChanges changes;
    private volatile long distrustedUntil;

    LoaderLag(Timers timers, RecentChanges changes) {
        this.timers = timers;
        this.changes = changes;
        this.distrustedUntil = timers.nanos();
    }

    boolean isKnown() {
        return timers.nanos() - distrustedUntil < 0;
    }

    void proved() {
        distrustedUntil = timers.nanos() + DISTRUST_NANOS;
    }

    /** Whether a load of this key that ends now may have missed its last change. */
    boolean mayHide(Slot slot) {
        return isKnown() && recentChange(slot) != null;
    }

    RecentChanges.@Nullable Change recentChange(Slot slot) {
        RecentChanges.Change change = changes.latest(slot.hash());
        return change != null && timers.nanos() - change.at() < LONGEST_LAG_NANOS ? change : null;
    }
}
