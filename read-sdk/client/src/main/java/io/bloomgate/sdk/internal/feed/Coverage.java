package io.bloomgate.sdk.internal.feed;

import io.bloomgate.format.Round;
import io.bloomgate.sdk.internal.announce.Announced;

/**
 * How far the daemon's rounds keep one filter's fences current. A round names only the partitions that have changed
 * since the last, and raises the latest fence's stamps to those. So a fence that was asked for at {@code since} or
 * later shows the announced writes up to {@code mark}, as long as no round has been missed.
 *
 * @param isLate whether the daemon is still behind the last mark, so that a load is quicker than a new fence
 */
public record Coverage(long daemon, long number, long mark, long since, boolean isLate) {
    public static final Coverage NONE = new Coverage(0, 0, Announced.NO_MARK, 0, false);

    /** Whether a fence that was asked for at this time shows those writes. */
    public boolean shows(Announced writes, long askedAt) {
        return (mark >= writes.mark() && mark != Announced.NO_MARK && askedAt - since >= 0)
                || askedAt - writes.learnedAt() >= 0;
    }

    boolean isPast(Round round) {
        return round.daemon() == daemon && round.number() <= number;
    }

    Coverage after(Round round, Round.Outcome outcome, long now) {
        boolean continues = round.daemon() == daemon && round.number() == number + 1;
        long markSoFar = continues ? mark : Announced.NO_MARK;
        return new Coverage(
                round.daemon(),
                round.number(),
                outcome == Round.Outcome.PASSED ? round.mark() : markSoFar,
                continues ? since : now,
                outcome == Round.Outcome.LATE);
    }
}
