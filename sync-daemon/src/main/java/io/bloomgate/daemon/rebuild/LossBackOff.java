package io.bloomgate.daemon.rebuild;

import com.google.common.base.Ticker;
import com.google.common.collect.Comparators;
import java.time.Duration;

/** Delays the rebuilds of a filter that keeps losing trust, so that the database is not scanned without end. */
final class LossBackOff {
    /** This many losses cause no delay, since a migration may well swap a table twice. */
    private static final int FREE_LOSSES = 2;

    /** A delay is at least this many times a scan's duration. Trust that lasts as long resets the back-off. */
    private static final int DELAY_IN_SCANS = 10;

    private static final Duration LONGEST_DELAY = Duration.ofMinutes(10);

    // For a table so small that its scan takes no time.
    private static final Duration SHORTEST_STEADY_TRUST = Duration.ofSeconds(2);
    private static final Duration FIRST_DELAY = Duration.ofMillis(250);
    private static final int MAX_DOUBLINGS = 7;

    private final Ticker ticker;
    private Duration lastScan = Duration.ZERO;
    private long builtAt;
    private int losses;

    LossBackOff(Ticker ticker) {
        this.ticker = ticker;
        this.builtAt = ticker.read();
    }

    void scanBuilt(Duration took) {
        lastScan = took;
        builtAt = ticker.read();
    }

    /** Call this when the last generation loses trust. It resets the back-off if that trust had lasted. */
    void trustLost() {
        Duration steady = Comparators.max(SHORTEST_STEADY_TRUST, lastScan.multipliedBy(DELAY_IN_SCANS));
        if (ticker.read() - builtAt > steady.toNanos()) {
            reset();
        }
    }

    /** Counts a wasted scan, and returns the delay before the next. {@code ranFor}: zero unless it was cut short. */
    Duration delayAfterLostScan(Duration ranFor) {
        if (++losses <= FREE_LOSSES) {
            return Duration.ZERO;
        }
        Duration doubling = FIRST_DELAY.multipliedBy(1L << Math.min(losses - FREE_LOSSES - 1, MAX_DOUBLINGS));
        Duration byCost = Comparators.max(ranFor, lastScan).multipliedBy(DELAY_IN_SCANS);
        return Comparators.min(Comparators.max(doubling, byCost), LONGEST_DELAY);
    }

    void reset() {
        losses = 0;
    }
}
