package io.bloomgate.daemon.metrics;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One filter's figures over a span of time, in a fixed number of steps. */
final class Trend {
    static final int STEPS = 360;

    /** One step. A figure is null while the daemon has none. {@code at} is in epoch milliseconds. */
    record Point(
            long at,
            boolean untrusted,
            @Nullable Long lagMillis,
            @Nullable Double fill,
            @Nullable Double falsePositiveRate) {
        /** A step keeps the worst of its trust and lag, so that a short fault still shows. */
        Point followedBy(Point next) {
            boolean laggedMore = lagMillis != null && (next.lagMillis == null || lagMillis > next.lagMillis);
            return new Point(
                    next.at,
                    untrusted || next.untrusted,
                    laggedMore ? lagMillis : next.lagMillis,
                    next.fill,
                    next.falsePositiveRate);
        }
    }

    private final long stepMillis;
    private final Deque<Point> points = new ArrayDeque<>();

    Trend(Duration span) {
        stepMillis = span.toMillis() / STEPS;
    }

    synchronized void add(Point point) {
        boolean sameStep = !points.isEmpty() && points.getLast().at() / stepMillis == point.at() / stepMillis;
        points.add(sameStep ? points.removeLast().followedBy(point) : point);
        if (points.size() > STEPS) {
            points.removeFirst();
        }
    }

    synchronized List<Point> points() {
        return List.copyOf(points);
    }
}
