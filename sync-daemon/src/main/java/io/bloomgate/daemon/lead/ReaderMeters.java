package io.bloomgate.daemon.lead;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.bloomgate.daemon.readers.ReaderCounts;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Metrics;

/** Exports what one filter's readers report. A series begins at their first report, also at zero. */
final class ReaderMeters implements ReaderCounts.Listener {
    private final String filter;
    private final Table<String, String, Counter> counters = HashBasedTable.create();

    ReaderMeters(String filter) {
        this.filter = filter;
    }

    @Override
    public synchronized void counted(String cache, String event, long count) {
        counters.row(cache)
                .computeIfAbsent(
                        event,
                        first -> Counter.builder("bloomgate.reader.events")
                                .description("What the readers' caches have done, as they report it")
                                .tags("filter", filter, "cache", cache, "event", event)
                                .register(Metrics.globalRegistry))
                .increment((double) count);
    }
}
