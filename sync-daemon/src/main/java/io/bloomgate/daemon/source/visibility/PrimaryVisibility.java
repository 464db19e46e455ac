package io.bloomgate.daemon.source.visibility;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Computes the {@link ChangeClock} time before which all changes are visible on the primary, for one binlog connection.
 *
 * <p>Each poll reads the binlog's end, and then asks up to which position commits have finished. Every change that was
 * recorded before the poll began lies before that end. So the ends are queued, and once the server reports one as
 * finished, all changes before its poll are visible.
 *
 * <p>In two cases the server reports a commit as finished a moment before it is visible: for an XA transaction, and
 * when commits do not finish in the binlog's order. Such changes count as visible only after the settle window has
 * passed too.
 */
public final class PrimaryVisibility {
    private static final int MAX_UNFINISHED_ENDS = 1024;
    private static final int XA_GRAINS_PER_WINDOW = 1000;

    /** The binlog's end, and the time at which the query for it began. */
    public record End(long readAt, BinlogPosition position) {}

    /** An end that was read at one time, and reported as finished at the other. */
    private record Finished(long readAt, long reportedAt) {}

    private final ChangeClock clock;
    private final long window;
    private final long xaGrain;

    @GuardedBy("this")
    private final Deque<End> unfinished = new ArrayDeque<>();

    /** The ends that were reported as finished less than a settle window ago. */
    @GuardedBy("this")
    private final Deque<Finished> withinWindow = new ArrayDeque<>();

    /**
     * The times at which XA commits were streamed. Of those within {@link #xaGrain} of each other, only the first is
     * kept.
     */
    @GuardedBy("this")
    private final Deque<Long> xaCommits = new ArrayDeque<>();

    @GuardedBy("this")
    private long lastXaCommit;

    @GuardedBy("this")
    private long finished = VisibilityHorizon.UNKNOWN;

    @GuardedBy("this")
    private long visible = VisibilityHorizon.UNKNOWN;

    @GuardedBy("this")
    private @Nullable PrimaryVisibility twin;

    public PrimaryVisibility(ChangeClock clock, Duration settleWindow) {
        this.clock = clock;
        this.window = ChangeClock.micros(settleWindow);
        this.xaGrain = window / XA_GRAINS_PER_WINDOW;
    }

    public ChangeClock clock() {
        return clock;
    }

    /**
     * Returns one that gets the same polls, and is told of other XA commits. Each commit then holds back only the
     * changes that it concerns. Call this once, before the first poll.
     */
    public synchronized PrimaryVisibility twin() {
        PrimaryVisibility other = new PrimaryVisibility(clock, Duration.of(window, ChronoUnit.MICROS));
        if (!xaCommits.isEmpty()) {
            other.assumeEarlierXaCommit();
        }
        twin = other;
        return other;
    }

    /** Records an XA commit. This must be called before its changes are given their times. */
    public synchronized void noteXaCommit() {
        lastXaCommit = clock.now();
        if (xaCommits.isEmpty() || lastXaCommit - xaCommits.getLast() > xaGrain) {
            xaCommits.add(lastXaCommit);
        }
    }

    /**
     * Records that an XA commit may lie just before where the stream begins. Its keys are not known, so nothing counts
     * as visible until the settle window has passed. Call this before the first poll.
     */
    public synchronized void assumeEarlierXaCommit() {
        xaCommits.add(VisibilityHorizon.UNKNOWN);
        lastXaCommit = clock.now();
    }

    /**
     * Processes one poll.
     *
     * @param upTo the position up to which commits had finished after the end was read; null if that is not known
     * @param isExact false if a commit before that position may need another moment to become visible
     */
    public synchronized void onPoll(End end, @Nullable BinlogPosition upTo, boolean isExact) {
        if (twin != null) {
            twin.onPoll(end, upTo, isExact);
        }
        if (unfinished.size() == MAX_UNFINISHED_ENDS
                || (!unfinished.isEmpty() && unfinished.getLast().position().equals(end.position()))) {
            unfinished.removeLast();
        }
        unfinished.add(end);
        long now = clock.now();
        long before = finished;
        while (upTo != null
                && !unfinished.isEmpty()
                && !upTo.isBefore(unfinished.element().position())) {
            finished = Math.max(finished, unfinished.remove().readAt());
        }
        if (finished != before) {
            withinWindow.add(new Finished(finished, now));
        }
        while (!withinWindow.isEmpty() && withinWindow.element().reportedAt() + window <= now) {
            visible = Math.max(visible, withinWindow.remove().readAt());
        }
        while (!xaCommits.isEmpty() && Math.min(xaCommits.element() + xaGrain, lastXaCommit) < visible) {
            xaCommits.remove();
        }
        if (isExact && finished != before) {
            visible = Math.max(visible, xaCommits.isEmpty() ? finished : Math.min(finished, xaCommits.element()));
        }
    }

    /** Every change recorded before this time is visible to a new {@code SELECT}. */
    public synchronized long visible() {
        return visible;
    }

    /**
     * The server has reported every change before this time as finished. Those that are not visible yet wait only for
     * the settle window, so polling faster would not help.
     */
    synchronized long finished() {
        return finished;
    }
}
