package io.bloomgate.sdk.internal.selfcheck;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;

/** Hands out the process's one audit a second. A cache books its next turn when it has had one, so caches alternate. */
public final class AuditTurns {
    private static final long INTERVAL_NANOS = Duration.ofSeconds(1).toNanos();

    @GuardedBy("this")
    private long last;

    public AuditTurns(long now) {
        last = now;
    }

    /** The time of the next turn that is free. */
    synchronized long book(long now) {
        last = Timers.later(last, now) + INTERVAL_NANOS;
        return last;
    }
}
