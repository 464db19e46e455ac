package io.bloomgate.sdk.internal.feed;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.Comparators;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * What the daemon has reported of which changes a {@code SELECT} can see, on the primary and on the replicas.
 *
 * <p>A report is a time on the daemon's clock, before which every change is visible. The script that gives a lease
 * compares it with the time of the key's last change. An old report is safe, since it calls fewer changes visible.
 */
public final class Visibility {
    /** The daemon reports at least once a second. */
    private static final long SILENCE_NANOS = Duration.ofMillis(2500).toNanos();

    /** An allowance for the time that a report spent on its way here. */
    private static final long DELAY_MILLIS = 1000;

    /** A value that was loaded before its key's change was visible is kept this long from the start of its load. */
    private static final Duration UNSETTLED_LIFE = Duration.ofMillis(250);

    private record Heard(Message.@Nullable Settled settled, long at) {}

    private final Timers timers;
    private volatile Heard last;

    /** The reports, the oldest first, as far back as a caller's database snapshot may have begun. */
    @GuardedBy("this")
    private final Deque<Heard> history = new ArrayDeque<>();

    Visibility(Timers timers) {
        this.timers = timers;
        this.last = new Heard(null, timers.nanos());
    }

    synchronized void hear(Message.Settled settled) {
        last = new Heard(settled, timers.nanos());
        history.add(last);
        while (last.at() - history.element().at() > Layout.CHANGES_REMEMBERED.toNanos()) {
            history.remove();
        }
    }

    /** The last report before that time, whose changes a snapshot that began then is sure to show; or null. */
    public synchronized Message.@Nullable Settled heardBefore(long time) {
        for (Iterator<Heard> latestFirst = history.descendingIterator(); latestFirst.hasNext(); ) {
            Heard heard = latestFirst.next();
            if (time - heard.at() > 0) {
                return heard.settled();
            }
        }
        return null;
    }

    /** How long to keep a value that may predate a change. With no daemon all may, so they are kept longer. */
    public Duration unsettledLife(Duration maxStaleness) {
        return isRecent(last) ? Comparators.min(maxStaleness, UNSETTLED_LIFE) : maxStaleness;
    }

    /** True if the daemon has said that its settings list no replica. */
    public boolean knowsOfNoReplicas() {
        Message.Settled settled = last.settled();
        return settled != null && !settled.listsReplicas();
    }

    public boolean isHeard() {
        return last.settled() != null && isRecent(last);
    }

    /** True if the daemon has said that changes to some of the filter's columns evict nothing. */
    public boolean ignoresColumns() {
        Message.Settled settled = last.settled();
        return settled != null && settled.ignoresColumns();
    }

    /** True if the daemon has lately reported how far all replicas have come. */
    public boolean knowsReplicas() {
        return knowsReplicas(last);
    }

    private boolean knowsReplicas(Heard heard) {
        return heard.settled() != null && heard.settled().replicated() != 0 && isRecent(heard);
    }

    private boolean isRecent(Heard heard) {
        return timers.nanos() - heard.at() < SILENCE_NANOS;
    }

    /** Appends the last report to a call of {@code acquire.lua}. */
    public void addTo(ScriptCall acquire, @Nullable Stamp replicaFence) {
        Heard heard = last;
        Message.Settled settled = heard.settled();
        if (settled == null) {
            return;
        }
        acquire.arg(Stamp.leaderText(settled.epoch())).arg(settled.visible());
        if (replicaFence != null && knowsReplicas(heard)) {
            acquire.arg(settled.replicated())
                    .arg(settled.replicatedAgoMillis()
                            + NANOSECONDS.toMillis(timers.nanos() - heard.at())
                            + DELAY_MILLIS)
                    .arg(Long.toHexString(replicaFence.epoch()))
                    .arg(replicaFence.counter());
        }
    }
}
