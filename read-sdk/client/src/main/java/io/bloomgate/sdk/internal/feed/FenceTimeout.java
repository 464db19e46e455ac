package io.bloomgate.sdk.internal.feed;

import java.time.Duration;

/**
 * How long a daemon may be silent before a fence is given up: twice the longest recent silence that ended in a message.
 * So the timeout grows with the distance to Redis and with a busy machine, and shrinks again afterwards.
 */
final class FenceTimeout {
    private static final long MOST_NANOS = Duration.ofSeconds(1).toNanos();
    private static final double HALF_LIFE_NANOS = (double) Duration.ofSeconds(5).toNanos();

    private final long leastNanos;
    private long peakNanos;
    private long peakAt;

    FenceTimeout(Duration least, long now) {
        this.leastNanos = least.toNanos();
        this.peakAt = now;
    }

    void learn(long silenceNanos, long now) {
        long faded = (long) (peakNanos * Math.pow(0.5, (now - peakAt) / HALF_LIFE_NANOS));
        peakNanos = Math.max(faded, Math.min(silenceNanos, MOST_NANOS / 2));
        peakAt = now;
    }

    long nanos() {
        return Math.max(leastNanos, 2 * peakNanos);
    }
}
