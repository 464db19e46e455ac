package io.bloomgate.daemon.source.visibility;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Horizon;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Works out up to which time of the {@link ChangeClock} all changes are visible on the primary, for one binlog
 * connection.
 *
 * <p>Each change that was dated before a look at the binlog's end lies before that end. So once the server shows that
 * end as visible, so are those changes. Twice the server's word comes a moment too early: for the commit of an XA
 * transaction, and where commits are not made in the binlog's order. Then the settle window is added to it.
 */
public final class PrimaryVisibility {
    private static final int MAX_HIDDEN_ENDS = 1024;
    private static final int XA_GRAINS_PER_WINDOW = 1000;

    /** A look at the binlog's end, and when it began. */
    public record End(long readAt, BinlogPosition position) {}

    private record Shown(long readAt, long shownAt) {}

    private final ChangeClock clock;
    private final long window;
    private final long xaGrain;

    @GuardedBy("this")
    private final Deque<End> hidden = new ArrayDeque<>();

    /** The ends that were shown within the window. */
    @GuardedBy("this")
    private final Deque<Shown> lately = new ArrayDeque<>();

    /** When XA commits were streamed; of those that come close together, only the first. */
    @GuardedBy("this")
    private final Deque<Long> xaCommits = new ArrayDeque<>();

    @GuardedBy("this")
    private long lastXaCommit;

    @GuardedBy("this")
    private long shown = Horizon.UNKNOWN;

    @GuardedBy("this")
    private long visible = Horizon.UNKNOWN;

    public PrimaryVisibility(ChangeClock clock, Duration settleWindow) {
        this.clock = clock;
        this.window = ChangeClock.micros(settleWindow);
        this.xaGrain = window / XA_GRAINS_PER_WINDOW;
    }

    public ChangeClock clock() {
        return clock;
    }

    /** Before its changes are dated. */
    public synchronized void noteXaCommit() {
        lastXaCommit = clock.now();
        if (xaCommits.isEmpty() || lastXaCommit - xaCommits.getLast() > xaGrain) {
            xaCommits.add(lastXaCommit);
        }
    }

    /**
     * Notes a look at the server.
     *
     * @param upTo what the server showed as visible after that end was read; null if nothing is known
     * @param isExact false if a commit before that place may yet take a moment
     */
    public synchronized void noteLook(End end, @Nullable BinlogPosition upTo, boolean isExact) {
        if (hidden.size() == MAX_HIDDEN_ENDS
                || (!hidden.isEmpty() && hidden.getLast().position().equals(end.position()))) {
            hidden.removeLast();
        }
        hidden.add(end);
        long now = clock.now();
        long before = shown;
        while (upTo != null
                && !hidden.isEmpty()
                && !upTo.isBefore(hidden.element().position())) {
            shown = hidden.remove().readAt();
        }
        if (shown != before) {
            lately.add(new Shown(shown, now));
        }
        while (!lately.isEmpty() && lately.element().shownAt() + window <= now) {
            visible = Math.max(visible, lately.remove().readAt());
        }
        while (!xaCommits.isEmpty() && Math.min(xaCommits.element() + xaGrain, lastXaCommit) < visible) {
            xaCommits.remove();
        }
        if (isExact && shown != before) {
            visible = Math.max(visible, xaCommits.isEmpty() ? shown : Math.min(shown, xaCommits.element()));
        }
    }

    /** Every change that is dated earlier is visible. */
    public synchronized long visible() {
        return visible;
    }

    /** The server has given its word on every change that is dated earlier. Only time can settle the rest of those. */
    synchronized long shown() {
        return shown;
    }
}
