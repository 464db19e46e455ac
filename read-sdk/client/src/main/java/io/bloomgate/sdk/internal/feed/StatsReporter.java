package io.bloomgate.sdk.internal.feed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Report;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Sends one filter's daemon the counts of this process's caches on it, in one small message every few seconds. */
public final class StatsReporter {
    private static final String VERSION =
            Objects.requireNonNullElse(StatsReporter.class.getPackage().getImplementationVersion(), "unknown");

    private final Feed feed;
    private final Timers timers;

    private final long reader;
    private final Supplier<String> name;

    @GuardedBy("this")
    private final Map<String, Counted> caches = new TreeMap<>();

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Counted(EventCounts stats, long[] reported) {}

    public StatsReporter(Feed feed, Timers timers, long reader, Supplier<String> name) {
        this.feed = feed;
        this.timers = timers;
        this.reader = reader;
        this.name = name;
    }

    public synchronized void add(String cache, EventCounts stats) {
        if (caches.isEmpty()) {
            reportLater();
        }
        if (caches.size() < Report.MAX_CACHES) {
            caches.putIfAbsent(cache, new Counted(stats, new long[Event.values().length]));
        }
    }

    private void reportLater() {
        timers.after(Report.INTERVAL, () -> {
            reportLater();
            report(false);
        });
    }

    /** Sends what is new since the last report. While no daemon is heard, the counts are kept for the next one. */
    public synchronized void report(boolean isLast) {
        long epoch = feed.isLive() ? feed.fence().epoch() : 0;
        if (epoch != 0) {
            Map<String, List<Long>> counts = new TreeMap<>();
            caches.forEach((cache, counted) -> counts.put(cache, takeNew(counted)));
            feed.tellDaemon(new Report(epoch, reader, name.get(), VERSION, counts, isLast));
        }
    }

    private static List<Long> takeNew(Counted counted) {
        List<Long> fresh = new ArrayList<>();
        for (Event event : Event.values()) {
            long more = counted.stats().count(event) - counted.reported()[fresh.size()];
            counted.reported()[fresh.size()] += more;
            fresh.add(more);
        }
        return fresh;
    }
}
