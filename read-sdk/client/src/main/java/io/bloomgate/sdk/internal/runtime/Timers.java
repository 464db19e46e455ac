package io.bloomgate.sdk.internal.runtime;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The read path's only clock, which tests replace. Every local time in the SDK is one of its {@link #nanos}. */
public interface Timers {
    long nanos();

    /** Runs the task after the delay, and never on the calling stack. The task must not block. */
    Timer after(Duration delay, Runnable task);

    /** Runs the task at the deadline, unless the future is done by then. */
    default void unlessDone(CompletableFuture<?> future, long deadline, Runnable task) {
        Timer timer = after(Duration.ofNanos(Math.max(0, deadline - nanos())), task);
        future.whenComplete((value, failure) -> timer.cancel());
    }

    /** A task that has been scheduled. */
    interface Timer {
        void cancel();
    }

    /** The later of two times, which may have wrapped around. */
    static long later(long one, long other) {
        return one - other < 0 ? other : one;
    }
}
