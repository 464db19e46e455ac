package io.bloomgate.sdk.internal.selfcheck;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Hands out the process's one spot check a second: a load of a key that is not in the filter, as a test. Caches get
 * them in turn and keep them until they are needed, so that a flood on one cache hides no mistake in another.
 */
public final class SpotCheckScheduler {
    private static final long INTERVAL_NANOS = Duration.ofSeconds(1).toNanos();

    private final Timers timers;
    private final boolean enabled;

    /** The caches that have no spot check left, the one that has waited longest first. */
    @GuardedBy("this")
    private final Set<SpotCheckQuota> waiting = new LinkedHashSet<>();

    private volatile long nextDue;

    public SpotCheckScheduler(Timers timers, boolean enabled) {
        this.timers = timers;
        this.enabled = enabled;
        this.nextDue = timers.nanos() + INTERVAL_NANOS;
    }

    /** True if {@link #take} might succeed now. */
    public boolean isDue(SpotCheckQuota cache, long now) {
        return enabled && (now - nextDue >= 0 || cache.hasLoadLeft());
    }

    /** True if this call is to make a spot check. */
    public boolean take(SpotCheckQuota cache, CompletableFuture<?> call) {
        long now = timers.nanos();
        if (!isDue(cache, now)) {
            return false;
        }
        synchronized (this) {
            handOut(now);
            boolean taken = cache.takeLoad(call);
            if (!cache.hasLoadLeft()) {
                waiting.add(cache);
            }
            return taken;
        }
    }

    /** Gives a waiting cache one spot check for each second that has passed. Unused seconds are not saved up. */
    @GuardedBy("this")
    private void handOut(long now) {
        long due = nextDue;
        for (Iterator<SpotCheckQuota> caches = waiting.iterator(); caches.hasNext() && now - due >= 0; ) {
            caches.next().grantLoad();
            caches.remove();
            due += INTERVAL_NANOS;
        }
        nextDue = now - due >= 0 ? now + INTERVAL_NANOS : due;
    }
}
