package io.bloomgate.daemon.lead;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.bloomgate.daemon.readers.Figures;
import io.bloomgate.daemon.readers.ReaderCounts;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Metrics;
import java.util.Optional;

/** Exports what one filter's readers report. A series begins at their first report, also at zero. */
final class ReaderMeters implements ReaderCounts.Listener {
    private final String filter;
    private final Table<String, String, Counter> counters = HashBasedTable.create();

    /** {@code filter}: empty for the caches that have none. */
    ReaderMeters(String filter) {
        this.filter = filter;
    }

    @Override
    public synchronized void counted(String cache, String event, long count) {
        if (!counters.containsRow(cache)) {
            registerAudit(cache);
        }
        counters.row(cache)
                .computeIfAbsent(
                        event,
                        first -> Counter.builder("bloomgate.reader.events")
                                .description("What the readers' caches have done, as they report it")
                                .tags("filter", filter, "cache", cache, "event", event)
                                .register(Metrics.globalRegistry))
                .increment((double) count);
    }

    private void registerAudit(String cache) {
        Gauge.builder("bloomgate.audit.samples", () -> figures(cache).samples())
                .description("Cached values that the audit has judged")
                .tags("filter", filter, "cache", cache)
                .register(Metrics.globalRegistry);
        Gauge.builder("bloomgate.audit.right.ratio", () -> rightRatio(figures(cache)))
                .description("The share of the audit's samples that were right")
                .tags("filter", filter, "cache", cache)
                .register(Metrics.globalRegistry);
    }

    private static double rightRatio(Figures figures) {
        return figures.samples() == 0 ? Double.NaN : 1 - (double) figures.wrongValues() / figures.samples();
    }

    /** The counters outlast a term as the leader, and so do the gauges that read them. */
    private synchronized Figures figures(String cache) {
        return Figures.of(event -> Optional.ofNullable(counters.get(cache, event))
                .map(counter -> (long) counter.count())
                .orElse(0L));
    }
}
