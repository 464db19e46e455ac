package io.bloomgate.daemon.source.server;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.RateLimiter;
import io.bloomgate.daemon.config.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Keeps one scan or look-up gentle: under the cap on rows a second, and out of a busy server's way. It is also how a
 * scan is stopped.
 */
public final class Throttle {
    private static final int MAX_ROWS_PER_STEP = 50_000;
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);

    /** A server that stays busy slows a scan down, and never stops it. */
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

    private static final Duration LOOK_INTERVAL = Duration.ofMillis(100);
    private static final Duration CAP_POLL = Duration.ofMillis(100);

    /** What all scans of a daemon share. */
    public record Limits(RateLimiter rows, int busyThreads) {
        public static Limits of(Settings settings) {
            return new Limits(
                    RateLimiter.create(settings.rebuildRowsPerSecond().orElse(Integer.MAX_VALUE)),
                    settings.rebuildBusyThreads());
        }
    }

    private final Limits limits;
    private final boolean urgent;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile Duration pause = Duration.ZERO;
    private long lookedAt = System.nanoTime() - LOOK_INTERVAL.toNanos();

    /**
     * {@code urgent}: the filter is down until the scan ends, which may be why the server is busy. Its pauses do not
     * grow.
     */
    public Throttle(Limits limits, boolean urgent) {
        this.limits = limits;
        this.urgent = urgent;
    }

    /** How many rows to read between two calls of {@link #admit}: at most a tenth of a second's worth. */
    public int rowsPerStep() {
        return (int) Math.max(1, Math.min(MAX_ROWS_PER_STEP, limits.rows().getRate() / 10));
    }

    /** Waits until the cap allows this many rows. */
    public void admit(int rows) {
        checkNotStopped();
        while (rows > 0 && !limits.rows().tryAcquire(rows, CAP_POLL)) {
            sleep(CAP_POLL);
        }
    }

    /** Between two statements, so that no snapshot is held meanwhile. */
    public void giveWay(Connection connection) throws SQLException {
        if (pause.isZero() && System.nanoTime() - lookedAt < LOOK_INTERVAL.toNanos()) {
            return;
        }
        lookedAt = System.nanoTime();
        if (runningThreads(connection) <= limits.busyThreads()) {
            pause = Duration.ZERO;
        } else {
            pause = pause.isZero() || urgent ? FIRST_PAUSE : Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE);
            sleep(pause);
        }
    }

    private static long runningThreads(Connection connection) throws SQLException {
        return Long.parseLong(Sql.rows(connection, "SHOW GLOBAL STATUS LIKE 'Threads_running'")
                .get(0)
                .get(1));
    }

    public boolean isGivingWay() {
        return !pause.isZero();
    }

    /** The scan's present or next wait throws a {@link CancellationException}. */
    public void stop() {
        stopped.countDown();
    }

    public void checkNotStopped() {
        sleep(Duration.ZERO);
    }

    private void sleep(Duration time) {
        try {
            if (!stopped.await(time.toMillis(), TimeUnit.MILLISECONDS)) {
                return;
            }
        } catch (InterruptedException termEnded) {
            Thread.currentThread().interrupt();
        }
        throw new CancellationException();
    }
}
