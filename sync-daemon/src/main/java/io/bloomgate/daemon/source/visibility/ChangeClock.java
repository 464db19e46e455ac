package io.bloomgate.daemon.source.visibility;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Ticker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.threads.Job;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The clock that orders changes and polls of the server. It counts microseconds from 1.
 *
 * <p>A change is given its time after it has been streamed. So a poll that begins at a later time finds the binlog's
 * end beyond that change.
 */
public final class ChangeClock {
    private final Ticker ticker;
    private final long origin;

    @GuardedBy("this")
    private final List<Job> pollers = new ArrayList<>();

    @GuardedBy("this")
    private long lastChange;

    public ChangeClock(Ticker ticker) {
        this.ticker = ticker;
        this.origin = ticker.read();
    }

    public static long micros(Duration time) {
        return MICROSECONDS.convert(time);
    }

    public long now() {
        return 1 + NANOSECONDS.toMicros(ticker.read() - origin);
    }

    /** Returns the time for a change, and wakes the poller so that it finds out when the change is visible. */
    public synchronized long recordChange() {
        lastChange = now();
        pollers.forEach(Job::wake);
        return lastChange;
    }

    /** Has each later change wake this job, until it is stopped. */
    synchronized void wakeAtChanges(Job poller) {
        pollers.removeIf(Job::isStopped);
        pollers.add(poller);
    }

    synchronized boolean hasChangedSince(long time) {
        return lastChange >= time;
    }
}
