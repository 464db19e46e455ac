package io.bloomgate.sdk.internal.runtime;

import io.bloomgate.sdk.CacheStats.Event;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** One cache's counters, which users read through {@code CacheStats}. */
public final class EventCounts {
    private final LongAdder[] counts =
            Stream.generate(LongAdder::new).limit(Event.values().length).toArray(LongAdder[]::new);

    @SuppressWarnings("EnumOrdinal") // Each near hit counts twice, so this must cost no more than an array.
    public void record(Event event) {
        counts[event.ordinal()].increment();
    }

    @SuppressWarnings("EnumOrdinal")
    public long count(Event event) {
        return counts[event.ordinal()].sum();
    }
}
