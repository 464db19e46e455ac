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
 * The daemon's last word on which changes are visible, on the primary and on the replicas. The script that gives a
 * lease holds it against the date of the key's last change. An old word is safe, since it only calls fewer keys
 * settled.
 */
public final class Visibility {
    /** The daemon speaks each second. */
    private static final long SILENCE_NANOS = Duration.ofMillis(2500).toNanos();

    /** For how long its word may have been on the way. */
    private static final long DELAY_MILLIS = 1000;

    /** A value that was loaded while its change was hidden lives this long from the start of its load. */
    private static final Duration UNSETTLED_LIFE = Duration.ofMillis(250);

    private record Heard(Message.@Nullable Settled settled, long at) {}

    private final Timers timers;
    private volatile Heard last;

    /** The oldest first, as far back as a snapshot may have begun. */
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

    /** Says which changes a snapshot that began then is sure to show. Null if that is not known. */
    public synchronized Message.@Nullable Settled heardBefore(long time) {
        for (Iterator<Heard> latestFirst = history.descendingIterator(); latestFirst.hasNext(); ) {
            Heard heard = latestFirst.next();
            if (time - heard.at() > 0) {
                return heard.settled();
            }
        }
        return null;
    }

    /** While no daemon is heard, keys stay unsettled, and a short life would leave them uncached. */
    public Duration unsettledLife(Duration maxStaleness) {
        return isRecent(last) ? Comparators.min(maxStaleness, UNSETTLED_LIFE) : maxStaleness;
    }

    /** Whether the daemon has said that its settings list no replica. */
    public boolean knowsOfNoReplicas() {
        Message.Settled settled = last.settled();
        return settled != null && !settled.listsReplicas();
    }

    /** Whether the daemon has lately known how far all replicas have come. */
    public boolean knowsReplicas() {
        return knowsReplicas(last);
    }

    private boolean knowsReplicas(Heard heard) {
        return heard.settled() != null && heard.settled().replicated() != 0 && isRecent(heard);
    }

    private boolean isRecent(Heard heard) {
        return timers.nanos() - heard.at() < SILENCE_NANOS;
    }

    /** Appends the last arguments of {@code acquire.lua}. */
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
