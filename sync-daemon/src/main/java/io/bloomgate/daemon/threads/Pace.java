package io.bloomgate.daemon.threads;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Spaces out the status requests of several threads, so that together they make at most 200 a second. */
public final class Pace {
    private static final long SPACING_NANOS = Duration.ofMillis(5).toNanos();
    private static final long MAX_LATENESS_NANOS = Duration.ofMillis(1).toNanos();

    @GuardedBy("this")
    private long nextTurn = System.nanoTime();

    public void awaitTurn() throws InterruptedException {
        long turn = takeTurn();
        while (turn - System.nanoTime() > 0) {
            LockSupport.parkNanos(turn - System.nanoTime());
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
    }

    private synchronized long takeTurn() {
        // A late start is made up for. Or a reader that asks at the same spacing would wait a little longer each time.
        long turn = nextTurn + Math.max(0, System.nanoTime() - MAX_LATENESS_NANOS - nextTurn);
        nextTurn = turn + SPACING_NANOS;
        return turn;
    }
}
