package io.bloomgate.sdk.internal.feed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Message;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Decides when a process's requests for fences leave. Those of all filters leave together, so that the daemon answers
 * them with one read of the binlog's end. That is at most every 5 ms, or sooner once many calls wait and the last
 * requests have had an answer. So on a busy machine, more calls share each fence.
 */
public final class FencePacer {
    /** A little more than the daemon's own 5 ms, so that a lone reader never waits for the daemon's rate limit. */
    static final long SPACING_NANOS = TimeUnit.MICROSECONDS.toNanos(5100);

    private static final long EARLY_SPACING_NANOS = TimeUnit.MICROSECONDS.toNanos(600);

    private final Timers timers;

    /** Is held while requests are being made that must leave together. It comes before any fence's lock. */
    private final Object gathering = new Object();

    @GuardedBy("this")
    private List<Runnable> senders = new ArrayList<>();

    @GuardedBy("this")
    private int waitingCalls;

    @GuardedBy("this")
    private long lastSentAt;

    /** Counts the departures. A timer for an earlier one does nothing. */
    @GuardedBy("this")
    private long departures;

    @GuardedBy("this")
    private boolean awaitsAnswer;

    public FencePacer(Timers timers) {
        this.timers = timers;
        this.lastSentAt = timers.nanos() - SPACING_NANOS;
    }

    /** Lets no request leave until this task has made all of its own. */
    public void together(Runnable asking) {
        synchronized (gathering) {
            asking.run();
        }
    }

    /** Runs the sender at the next departure. */
    synchronized void enqueue(Runnable sender) {
        if (senders.isEmpty()) {
            departAfter(SPACING_NANOS);
        }
        senders.add(sender);
    }

    synchronized void addWaitingCall() {
        if (++waitingCalls == Message.Ask.CALLS_FOR_AN_EARLY_FENCE && !awaitsAnswer) {
            departAfter(EARLY_SPACING_NANOS);
        }
    }

    synchronized void onAnswer() {
        if (awaitsAnswer && waitingCalls >= Message.Ask.CALLS_FOR_AN_EARLY_FENCE) {
            departAfter(EARLY_SPACING_NANOS);
        }
        awaitsAnswer = false;
    }

    @GuardedBy("this")
    private void departAfter(long spacing) {
        long number = departures;
        timers.after(Duration.ofNanos(Math.max(0, lastSentAt + spacing - timers.nanos())), () -> depart(number));
    }

    private void depart(long number) {
        List<Runnable> due;
        synchronized (gathering) {
            due = take(number);
        }
        due.forEach(Runnable::run);
    }

    private synchronized List<Runnable> take(long number) {
        if (number != departures) {
            return List.of();
        }
        List<Runnable> due = senders;
        senders = new ArrayList<>();
        departures++;
        waitingCalls = 0;
        awaitsAnswer = true;
        lastSentAt = timers.nanos();
        return due;
    }
}
