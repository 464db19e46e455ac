package io.bloomgate.daemon.threads;

import com.google.common.math.LongMath;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Spaces out the status requests of several threads, so that together they make at most 200 a second. */
public final class Pace {
    private static final int MOST_A_SECOND = 200;

    /**
     * Unused turns are saved up to this many. Without them, one request that came in between would delay each later ask
     * of a reader that asks at a steady spacing.
     */
    private static final int SAVED_TURNS = 2;

    private static final long SPACING_NANOS =
            LongMath.divide(Duration.ofSeconds(1).toNanos(), MOST_A_SECOND - SAVED_TURNS, RoundingMode.UP);

    @GuardedBy("this")
    private long nextTurn = System.nanoTime();

    public void awaitTurn() throws InterruptedException {
        long turn = takeTurn(System.nanoTime());
        while (turn - System.nanoTime() > 0) {
            LockSupport.parkNanos(turn - System.nanoTime());
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
    }

    /** When the request may go, which may be past. */
    synchronized long takeTurn(long now) {
        long turn = nextTurn + Math.max(0, now - SAVED_TURNS * SPACING_NANOS - nextTurn);
        nextTurn = turn + SPACING_NANOS;
        return turn;
    }
}
