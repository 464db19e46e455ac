package io.bloomgate.daemon.publish;

import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.format.Message;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Gives each of a filter's changes its time, and tells readers up to which time changes are visible. Readers compare
 * that with the times in Redis, so visibility costs no second write. It runs under the {@link Publisher}'s lock.
 */
public final class VisibilityTracker {
    /** A little less than the pause between two polls of an idle server, so that readers hear of each poll. */
    private static final long REPEAT_MICROS = TimeUnit.MILLISECONDS.toMicros(750);

    private final Duration window;
    private final long rememberedMicros;
    private final LongSupplier clock;
    private boolean ignoresColumns;
    private VisibilityHorizon horizon = VisibilityHorizon.NONE;
    private VisibilityHorizon lastSent = VisibilityHorizon.NONE;
    private long lastChange;
    private long listedFrom;

    /**
     * @param window the longest life of a value that was loaded before its key's change was known to be visible
     * @param remembered how long Redis lists a change after it has become visible
     * @param clock gives a change its time
     */
    public VisibilityTracker(Duration window, Duration remembered, LongSupplier clock) {
        this.rememberedMicros = TimeUnit.MICROSECONDS.convert(remembered);
        this.listedFrom = -rememberedMicros;
        this.window = window;
        this.clock = clock;
    }

    /** Has readers told whether the filter lets some changes pass. Call this before it is used. */
    public VisibilityTracker ignoringColumns(boolean any) {
        ignoresColumns = any;
        return this;
    }

    Duration window() {
        return window;
    }

    long recordChange() {
        lastChange = clock.getAsLong();
        return lastChange;
    }

    long visible() {
        return horizon.visible();
    }

    /** Changes before this time are dropped from the partitions' sets of recent changes. */
    long listedFrom() {
        return listedFrom;
    }

    /** Gives the message for readers, unless they would learn nothing from it and have heard one lately. */
    Optional<Message> advance(VisibilityHorizon next, long epoch) {
        horizon = next;
        boolean isNews = lastChange >= lastSent.everywhere()
                || (next.replicated() == VisibilityHorizon.UNKNOWN)
                        != (lastSent.replicated() == VisibilityHorizon.UNKNOWN);
        if (!isNews && next.now() - lastSent.now() < REPEAT_MICROS) {
            return Optional.empty();
        }
        lastSent = next;
        listedFrom = Math.max(listedFrom, next.everywhere() - rememberedMicros);
        long agoMillis = TimeUnit.MICROSECONDS.toMillis(next.now() - next.replicated());
        return Optional.of(new Message.Settled(
                epoch, next.visible(), next.replicated(), agoMillis, next.listsReplicas(), ignoresColumns));
    }
}
