package io.bloomgate.daemon.source.visibility;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Ticker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * Dates changes and looks at the server, in microseconds from 1. A change is dated after it was streamed, so a look at
 * the binlog's end that begins later finds that end beyond the change.
 */
public final class ChangeClock {
    private final Ticker ticker;
    private final long origin;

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

    /** The time, for a change whose settling readers wait for. */
    public synchronized long dateChange() {
        lastChange = now();
        notifyAll();
        return lastChange;
    }

    /** Returns once a change has been dated at that time or later, or after the longest wait. */
    synchronized void awaitChangeSince(long time, Duration longest) throws InterruptedException {
        long until = now() + micros(longest);
        while (lastChange < time && now() < until) {
            MICROSECONDS.timedWait(this, until - now());
        }
    }
}
