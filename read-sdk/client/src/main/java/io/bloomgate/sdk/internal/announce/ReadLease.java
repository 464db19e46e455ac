package io.bloomgate.sdk.internal.announce;

import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * This process's right to take the last mark that it has heard of for the present one. It does no I/O.
 *
 * <p>A renewal may bring a newer mark, whose round is still under way. To heed that at once would send every read to a
 * fence. So the old lease runs on with the old mark, and the new one begins when a round has reached its mark. If the
 * old one lapses first, this process is not hearing rounds, and each lease of its would delay writers for its whole
 * length. It then asks for none until it hears one, and if that keeps happening, not for some seconds.
 */
public final class ReadLease {
    /** The longest that a reader can delay a writer. */
    public static final Duration LENGTH = Duration.ofMillis(500);

    /** A daemon sends a round at least once a second. */
    private static final long SILENCE_NANOS = Duration.ofSeconds(3).toNanos();

    private static final long FIRST_PAUSE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long LONGEST_PAUSE_NANOS = 8 * FIRST_PAUSE_NANOS;

    private record Term(Announced announced, long until) {}

    /** Written under the lock, and read without. */
    private volatile Term current;

    /** The renewals that wait for a round, the oldest first. */
    @GuardedBy("this")
    private final Deque<Term> waiting = new ArrayDeque<>();

    @GuardedBy("this")
    private long hearsRoundsUntil;

    /** No lease is asked for during this pause after a missed round. */
    @GuardedBy("this")
    private long pause;

    @GuardedBy("this")
    private long missedRoundAt;

    /** The highest mark that has been seen, which may be beyond the current lease's. */
    private volatile Announced highest;

    ReadLease(long now) {
        highest = new Announced(Announced.NO_MARK, now, false);
        current = new Term(highest, now);
        hearsRoundsUntil = now;
        missedRoundAt = now - 2 * LONGEST_PAUSE_NANOS;
    }

    /** What a read that begins now must show. Null with no lease. */
    public @Nullable Announced ifHeld(long now) {
        Term term = current;
        return now - term.until() < 0 ? term.announced() : null;
    }

    /** A mark whose writes a query is sure to see if its snapshot begins at that time. */
    public long markBefore(long time) {
        Announced known = highest;
        return time - known.learnedAt() >= 0 ? known.mark() : Announced.NO_MARK;
    }

    Announced highest() {
        return highest;
    }

    synchronized boolean isWorthHolding(long now) {
        noticeMissedRound(now);
        return now - hearsRoundsUntil < 0 && now - missedRoundAt >= pause;
    }

    @GuardedBy("this")
    private void noticeMissedRound(long now) {
        if (!waiting.isEmpty() && ifHeld(now) == null) {
            boolean repeats = now - missedRoundAt < 2 * LONGEST_PAUSE_NANOS;
            pause = repeats ? Longs.constrainToRange(2 * pause, FIRST_PAUSE_NANOS, LONGEST_PAUSE_NANOS) : 0;
            missedRoundAt = now;
            hearsRoundsUntil = now;
            waiting.clear();
        }
    }

    /** Redis has named this mark. It has given a lease until that time, or none if the time is past. */
    synchronized void onRenewal(long mark, boolean areInUse, long until, long now) {
        see(mark, areInUse, now);
        if (mark <= current.announced().mark()) {
            waiting.clear();
            current = new Term(current.announced(), until);
        } else if (ifHeld(now) != null) {
            waiting.add(new Term(new Announced(mark, now, areInUse), until));
        } else {
            noticeMissedRound(now);
            current = new Term(highest, until);
        }
    }

    /** From now on, reads show the writes up to this mark. */
    synchronized void onRound(long mark, boolean areInUse, long now) {
        see(mark, areInUse, now);
        hearsRoundsUntil = now + SILENCE_NANOS;
        long until = current.until();
        while (!waiting.isEmpty() && waiting.element().announced().mark() <= mark) {
            until = waiting.remove().until();
        }
        boolean isNews = mark > current.announced().mark();
        current = new Term(isNews ? new Announced(mark, now, highest.areInUse()) : current.announced(), until);
    }

    synchronized void see(long mark, boolean areInUse, long now) {
        Announced known = highest;
        highest = mark > known.mark()
                ? new Announced(mark, now, areInUse || known.areInUse())
                : new Announced(known.mark(), known.learnedAt(), areInUse || known.areInUse());
    }

    synchronized void giveUp(long now) {
        waiting.clear();
        current = new Term(current.announced(), now);
    }
}
