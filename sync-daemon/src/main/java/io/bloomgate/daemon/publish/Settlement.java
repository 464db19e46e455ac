package io.bloomgate.daemon.publish;

import io.bloomgate.daemon.filter.Horizon;
import io.bloomgate.format.Message;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Dates one filter's changes, and knows which of them have settled. Readers hear that over the feed and hold it against
 * the dates in Redis, so settling costs no second write. It runs under the {@link Publisher}'s lock.
 */
public final class Settlement {
    /** A little less than the pause between two looks at an idle server, so that readers hear of each. */
    private static final long REPEAT_MICROS = TimeUnit.MILLISECONDS.toMicros(750);

    private final Duration window;
    private final long rememberedMicros;
    private final LongSupplier clock;
    private Horizon horizon = Horizon.NONE;
    private Horizon announced = Horizon.NONE;
    private long lastChange;
    private long listedFrom;

    /**
     * @param window how long readers that cannot hear the horizon let an unsettled value live
     * @param remembered how long a change stays listed after it has settled
     * @param clock dates a change
     */
    public Settlement(Duration window, Duration remembered, LongSupplier clock) {
        this.rememberedMicros = TimeUnit.MICROSECONDS.convert(remembered);
        this.listedFrom = -rememberedMicros;
        this.window = window;
        this.clock = clock;
    }

    Duration window() {
        return window;
    }

    long dateChange() {
        lastChange = clock.getAsLong();
        return lastChange;
    }

    long visible() {
        return horizon.visible();
    }

    /** Earlier changes are dropped from Redis's lists. */
    long listedFrom() {
        return listedFrom;
    }

    /** Gives the message for readers, unless they would learn nothing from it and have heard one lately. */
    Optional<Message> advance(Horizon next, long term) {
        horizon = next;
        boolean isNews = lastChange >= announced.everywhere()
                || (next.replicated() == Horizon.UNKNOWN) != (announced.replicated() == Horizon.UNKNOWN);
        if (!isNews && next.now() - announced.now() < REPEAT_MICROS) {
            return Optional.empty();
        }
        announced = next;
        listedFrom = Math.max(listedFrom, next.everywhere() - rememberedMicros);
        long agoMillis = TimeUnit.MICROSECONDS.toMillis(next.now() - next.replicated());
        return Optional.of(
                new Message.Settled(term, next.visible(), next.replicated(), agoMillis, next.listsReplicas()));
    }
}
