package io.bloomgate.daemon.metrics;

import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.operate.StatusReader;
import io.bloomgate.daemon.threads.Workers;
import io.quarkus.runtime.ShutdownEvent;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** What the page's charts show: each filter's last hour and last day, in memory. */
@Singleton
public class Trends {
    /** Oldest first. */
    public record Points(List<Trend.Point> hour, List<Trend.Point> day) {}

    private record Spans(Trend hour, Trend day) {}

    private static final int SAMPLE_SECONDS = 2;

    private final StatusReader statusReader;
    private final Workers workers = new Workers();
    private final Map<String, Spans> filters = new ConcurrentHashMap<>();

    Trends(StatusReader statusReader) {
        this.statusReader = statusReader;
    }

    /** Quarkus's scheduler is not used, since it logs a stack trace for a task that falls due during shutdown. */
    void start(@Observes Daemon.Starting starting) {
        workers.job(Duration.ZERO, this::sample).wakeEvery(Duration.ofSeconds(SAMPLE_SECONDS));
    }

    void stop(@Observes ShutdownEvent shutdown) {
        workers.stop();
    }

    private void sample() {
        Status status = statusReader.read();
        long now = System.currentTimeMillis();
        filters.keySet()
                .retainAll(
                        status.filters().stream().map(Status.FilterStatus::name).toList());
        for (Status.FilterStatus filter : status.filters()) {
            boolean built = filter.capacity() > 0;
            Trend.Point point = new Trend.Point(
                    now,
                    !filter.trusted() && status.role() != Status.Role.STANDBY,
                    status.lagMillis(),
                    built ? filter.fill() : null,
                    built ? filter.falsePositiveRate() : null);
            Spans spans = filters.computeIfAbsent(
                    filter.name(), name -> new Spans(new Trend(Duration.ofHours(1)), new Trend(Duration.ofDays(1))));
            spans.hour().add(point);
            spans.day().add(point);
        }
    }

    public Optional<Points> of(String filter) {
        return Optional.ofNullable(filters.get(filter))
                .map(spans -> new Points(spans.hour().points(), spans.day().points()));
    }
}
