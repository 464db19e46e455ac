package io.bloomgate.sdk.internal.runtime;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The read path's only source of time. */
public interface Timers {
    long nanos();

    /** Runs a task that does not block, later and never on the calling stack. */
    Timer after(Duration delay, Runnable task);

    /** Runs such a task at the deadline, unless the future is done by then. */
    default void unlessDone(CompletableFuture<?> future, long deadline, Runnable task) {
        Timer timer = after(Duration.ofNanos(Math.max(0, deadline - nanos())), task);
        future.whenComplete((value, failure) -> timer.cancel());
    }

    /** A task that has been scheduled. */
    interface Timer {
        void cancel();
    }

    /** Of two times in these nanoseconds, which may have wrapped around. */
    static long later(long one, long other) {
        return one - other < 0 ? other : one;
    }
}
