package io.bloomgate.sdk;

import java.time.Duration;

/** The read path's only source of time. */
interface Timers {
    long nanos();

    /** Runs a task that does not block, later and never on the calling stack. */
    Timer after(Duration delay, Runnable task);

    /** A task that has been scheduled. */
    interface Timer {
        void cancel();
    }
}
