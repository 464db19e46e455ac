package io.bloomgate.sdk.internal.feed;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Report;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.internal.read.ManualReader;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StatsReporterTest {
    private final ManualReader reader = new ManualReader();

    @Test
    void theWireNamesTheEventsInTheirOrder() {
        assertThat(Stream.of(CacheStats.Event.values())
                        .map(event -> event.name().toLowerCase(Locale.ROOT)))
                .containsExactlyElementsOf(Report.EVENTS);
    }

    @Test
    void eachEventIsReportedOnceAndWaitsForADaemon() {
        new StatsReporter(reader.core.feedOf(ManualReader.FILTER), reader.timers, 1, () -> "here")
                .add("pages", reader.stats);
        reader.stats.record(CacheStats.Event.OVERLOAD);
        reader.timers.pass(Report.INTERVAL.multipliedBy(2));
        assertThat(overloads()).containsExactly(1L, 0L);

        reader.daemonIsUp = false;
        reader.timers.pass(Report.INTERVAL.multipliedBy(2));
        reader.published.clear();
        reader.stats.record(CacheStats.Event.OVERLOAD);
        reader.stats.record(CacheStats.Event.OVERLOAD);
        reader.timers.pass(Report.INTERVAL);
        assertThat(overloads()).isEmpty();

        reader.daemonIsUp = true;
        reader.timers.pass(Report.INTERVAL);
        assertThat(overloads()).containsExactly(2L);
    }

    private List<Long> overloads() {
        return reader.published.stream()
                .filter(Report.class::isInstance)
                .map(sent -> ((Report) sent).counts().get("pages").get(Report.EVENTS.indexOf("overload")))
                .toList();
    }
}
