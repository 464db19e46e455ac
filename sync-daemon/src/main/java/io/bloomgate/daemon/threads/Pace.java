package io.bloomgate.daemon.threads;

import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Message;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Spaces out the status requests of several threads, so that together they make at most 200 a second. One that many
 * calls wait for may go early, up to 2,000 a second in all.
 */
public final class Pace {
    private static final int MOST_A_SECOND = 200;
    private static final int MOST_IN_DEMAND = 2000;
    private static final int CALLS_PER_TURN = Message.Ask.CALLS_FOR_AN_EARLY_FENCE;

    /**
     * Unused turns are saved up to this many. Without them, one request that came in between would delay each later ask
     * of a reader that asks at a steady spacing.
     */
    private static final int SAVED_TURNS = 2;

    private static final long SPACING_NANOS =
            LongMath.divide(Duration.ofSeconds(1).toNanos(), MOST_A_SECOND - SAVED_TURNS, RoundingMode.UP);

    private static final long EARLY_SPACING_NANOS =
            LongMath.divide(Duration.ofSeconds(1).toNanos(), MOST_IN_DEMAND - MOST_A_SECOND - 1, RoundingMode.UP);

    @GuardedBy("this")
    private long nextTurn = System.nanoTime();

    @GuardedBy("this")
    private long nextEarlyTurn = System.nanoTime();

    /** How many more calls the recent requests have served than they had to, or fewer. These pay for spare turns. */
    @GuardedBy("this")
    private int surplusCalls;

    public void awaitTurn() throws InterruptedException {
        awaitTurn(() -> false);
    }

    /** Goes early once {@code isInDemand} is true. Whoever makes it so must unpark the waiting thread. */
    public void awaitTurn(BooleanSupplier isInDemand) throws InterruptedException {
        long turn = takeTurn(System.nanoTime());
        boolean isEarly = false;
        while (turn - System.nanoTime() > 0) {
            if (!isEarly && isInDemand.getAsBoolean()) {
                isEarly = true;
                turn = bringForward(turn, System.nanoTime());
            }
            LockSupport.parkNanos(turn - System.nanoTime());
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
    }

    /** Notes how many calls a request has served. */
    public synchronized void served(int calls) {
        surplusCalls = Ints.constrainToRange(
                surplusCalls + calls - CALLS_PER_TURN, -MOST_A_SECOND * CALLS_PER_TURN, SAVED_TURNS * CALLS_PER_TURN);
    }

    /** Takes a turn for a request that is not worth a wait, if one is left over. */
    public boolean takeSpareTurn() {
        return takeSpareTurn(System.nanoTime());
    }

    synchronized boolean takeSpareTurn(long now) {
        if (nextTurn - now <= 0) {
            takeTurn(now);
            return true;
        }
        if (surplusCalls < CALLS_PER_TURN) {
            return false;
        }
        surplusCalls -= CALLS_PER_TURN;
        nextEarlyTurn = (nextEarlyTurn - now > 0 ? nextEarlyTurn : now) + EARLY_SPACING_NANOS;
        return true;
    }

    /** When the request may go, which may be past. */
    synchronized long takeTurn(long now) {
        long turn = nextTurn + Math.max(0, now - SAVED_TURNS * SPACING_NANOS - nextTurn);
        nextTurn = turn + SPACING_NANOS;
        return turn;
    }

    /** Trades a turn that has been taken for the next early one, if that comes sooner. */
    synchronized long bringForward(long turn, long now) {
        long early = nextEarlyTurn - now > 0 ? nextEarlyTurn : now;
        if (turn - early <= 0) {
            return turn;
        }
        nextEarlyTurn = early + EARLY_SPACING_NANOS;
        nextTurn -= turn - early;
        return early;
    }
}
