package io.bloomgate.benchmark;

import com.google.common.base.Stopwatch;
import java.io.Serializable;
import java.time.Instant;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The outcomes of some calls. Each thread keeps its own, and they are added up afterwards. */
final class Tally implements Serializable {
    private static final long serialVersionUID = 1;

    /** Of right answers only, since a call can fail very fast. */
    final Histogram latencyNanos = new Histogram(2);

    long right;
    long wrong;
    long errors;
    long nanos;
    /** By the wall clock, which processes share. */
    Instant ended = Instant.EPOCH;
    /** The time that callers spent inside calls. Only an open loop records it. */
    long heldNanos;

    /** The time that the JIT compiler was at work meanwhile. */
    long compilingNanos;

    @Nullable
    Exception firstError;

    /** Of the workload that ran {@linkplain Workload#beside beside} these calls. */
    @Nullable
    Tally background;

    /** For work that is timed as a whole. */
    static Tally of(long operations, Stopwatch time) {
        Tally tally = new Tally();
        tally.right = operations;
        tally.nanos = time.elapsed().toNanos();
        return tally;
    }

    /** Makes the call, and returns whether its answer was right. */
    boolean count(Call call) {
        try {
            if (call.make()) {
                right++;
                return true;
            }
            wrong++;
        } catch (Exception e) {
            errors++;
            firstError = firstError == null ? e : firstError;
        }
        return false;
    }

    void add(Tally other) {
        latencyNanos.add(other.latencyNanos);
        right += other.right;
        nanos += other.nanos;
        ended = other.ended.isAfter(ended) ? other.ended : ended;
        heldNanos += other.heldNanos;
        compilingNanos += other.compilingNanos;
        addFaults(other);
        if (other.background != null) {
            background = background == null ? new Tally() : background;
            background.add(other.background);
        }
    }

    void addFaults(Tally other) {
        wrong += other.wrong;
        errors += other.errors;
        firstError = firstError == null ? other.firstError : firstError;
    }

    boolean wasCompiling() {
        return compilingNanos > nanos / 5;
    }

    long answers() {
        return right + wrong;
    }

    double perSecond(double count) {
        return count * 1e9 / nanos;
    }
}
