package io.bloomgate.sdk.internal.gate;

import io.bloomgate.sdk.internal.runtime.Timers;
import org.jspecify.annotations.Nullable;

/** When this process last called {@code Bloomgate.sync}. No later read gives an older value, even if its load fails. */
public final class LastSync {
    private final Timers timers;

    /** Written under the lock, so that an earlier time cannot overwrite a later one. */
    private volatile @Nullable Long at;

    public LastSync(Timers timers) {
        this.timers = timers;
    }

    public synchronized void note() {
        at = timers.nanos();
    }

    /** Null if there has been none. */
    @Nullable
    Long at() {
        return at;
    }
}
