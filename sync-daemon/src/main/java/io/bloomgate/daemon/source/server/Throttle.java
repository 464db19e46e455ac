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
 * Paces one scan or look-up: it holds it to the limit on rows a second, and pauses it while the server is busy. It is
 * also how a scan is cancelled.
 */
public final class Throttle {
    private static final int MAX_ROWS_PER_STEP = 50_000;
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);

    /** Pauses stop growing here, so a server that stays busy slows a scan down but never stops it. */
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

    private static final Duration LOAD_CHECK_INTERVAL = Duration.ofMillis(100);
    private static final Duration RATE_POLL = Duration.ofMillis(100);

    /** The limits that all scans of a daemon share. */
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
    private long loadCheckedAt = System.nanoTime() - LOAD_CHECK_INTERVAL.toNanos();

    /**
     * Creates the throttle of one scan.
     *
     * @param urgent true if the filter is out of service until the scan ends. That may be why the server is busy, so
     *     the pauses do not grow.
     */
    public Throttle(Limits limits, boolean urgent) {
        this.limits = limits;
        this.urgent = urgent;
    }

    /** Returns how many rows to read between two calls of {@link #admit}: at most a tenth of a second's worth. */
    public int rowsPerStep() {
        return (int) Math.max(1, Math.min(MAX_ROWS_PER_STEP, limits.rows().getRate() / 10));
    }

    /** Waits until the rate limit allows this many rows. */
    public void admit(int rows) {
        checkNotStopped();
        while (rows > 0 && !limits.rows().tryAcquire(rows, RATE_POLL)) {
            sleep(RATE_POLL);
        }
    }

    /** Pauses if the server is busy. Call it between statements, so that no snapshot is held during the pause. */
    public void pauseIfBusy(Connection connection) throws SQLException {
        if (pause.isZero() && System.nanoTime() - loadCheckedAt < LOAD_CHECK_INTERVAL.toNanos()) {
            return;
        }
        loadCheckedAt = System.nanoTime();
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

    public boolean isPausing() {
        return !pause.isZero();
    }

    /** Cancels the scan: its current or next wait throws a {@link CancellationException}. */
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
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        throw new CancellationException();
    }
}
