package io.bloomgate.sdk;

import org.jspecify.annotations.Nullable;

/** When this process last had reason to think that its cached values are behind a write. */
final class KnownWrites {
    private final Timers timers;
    private volatile @Nullable Long synced;
    private volatile @Nullable Long syncedOrAnnounced;

    KnownWrites(Timers timers) {
        this.timers = timers;
    }

    /** For {@link Bloomgate#sync}. The lock keeps an earlier time from overwriting a later one. */
    synchronized void mark() {
        markAnnounced();
        synced = syncedOrAnnounced;
    }

    synchronized void markAnnounced() {
        syncedOrAnnounced = timers.nanos();
    }

    /** Of a call that begins {@code now}, and accepts what is up to {@code toleratedNanos} old. */
    Freshness freshness(long now, long toleratedNanos, boolean heedsAnnouncements) {
        Long last = heedsAnnouncements ? syncedOrAnnounced : synced;
        return new Freshness(now - toleratedNanos, last != null, last == null ? now : last);
    }
}
