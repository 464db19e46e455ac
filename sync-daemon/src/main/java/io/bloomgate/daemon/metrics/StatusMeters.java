package io.bloomgate.daemon.metrics;

import com.google.common.base.Suppliers;
import com.google.common.collect.Sets;
import io.bloomgate.daemon.Daemon;
import io.bloomgate.daemon.Reloader;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.operate.Status;
import io.bloomgate.daemon.operate.Status.FilterStatus;
import io.bloomgate.daemon.operate.StatusReader;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import io.bloomgate.format.Mode;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.search.Search;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The {@link Status} as meters. They cost nothing between scrapes, and a figure that is not known is NaN. */
@Singleton
class StatusMeters {
    /** A status is reused for this long, so that all meters of a scrape share one. */
    private static final Duration SHARED_FOR = Duration.ofMillis(250);

    private final MeterRegistry registry;
    private final Supplier<Status> status;
    private final Daemon daemon;

    /** The tags of the filters and replicas. When a reload removes one, all meters with its tag go. */
    private final Set<Tag> registered = new HashSet<>();

    StatusMeters(MeterRegistry registry, StatusReader statusReader, Daemon daemon) {
        this.daemon = daemon;
        this.registry = registry;
        this.status = Suppliers.memoizeWithExpiration(statusReader::read, SHARED_FOR);
    }

    void register(@Observes Daemon.Starting starting) {
        for (Status.Role role : Status.Role.values()) {
            Gauge.builder("bloomgate.role", () -> oneIf(status.get().role() == role))
                    .description("1 for the role that this daemon has")
                    .tag("role", role.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
        Gauge.builder("bloomgate.stream.lag.seconds", () -> seconds(status.get().lagMillis()))
                .description("How long the stream takes to reach the binlog's end")
                .register(registry);
        registerRunning();
    }

    void onReload(@Observes Reloader.Reloaded reloaded) {
        registerRunning();
    }

    private synchronized void registerRunning() {
        Map<Tag, Runnable> wanted = new HashMap<>();
        daemon.running().servers().stream()
                .flatMap(server -> server.replicas().stream().map(DatabaseUrl::address))
                .forEach(address -> wanted.put(Tag.of("replica", address), () -> registerReplica(address)));
        daemon.running()
                .filters()
                .forEach(filter ->
                        wanted.put(Tag.of("filter", filter.name()), new FilterMeters(filter.name())::register));
        for (Tag gone : Sets.difference(registered, wanted.keySet())) {
            Search.in(registry).tags(List.of(gone)).meters().forEach(registry::remove);
        }
        registered.retainAll(wanted.keySet());
        wanted.forEach((tag, register) -> {
            if (registered.add(tag)) {
                register.run();
            }
        });
    }

    private void registerReplica(String address) {
        Gauge.builder("bloomgate.replica.lag.seconds", () -> seconds(lagMillisOf(address)))
                .description("How far a listed replica is behind")
                .tag("replica", address)
                .register(registry);
    }

    private @Nullable Long lagMillisOf(String address) {
        return status.get().replicas().stream()
                .filter(replica -> replica.address().equals(address))
                .findFirst()
                .map(ReplicaVisibility.ReplicaStatus::lagMillis)
                .orElse(null);
    }

    private static double oneIf(boolean condition) {
        return condition ? 1 : 0;
    }

    private static double seconds(@Nullable Long millis) {
        return millis == null ? Double.NaN : millis / 1000.0;
    }

    private final class FilterMeters {
        private final String filter;

        FilterMeters(String filter) {
            this.filter = filter;
        }

        private double read(ToDoubleFunction<FilterStatus> value) {
            return status.get().filters().stream()
                    .filter(each -> each.name().equals(filter))
                    .mapToDouble(value)
                    .findFirst()
                    .orElse(Double.NaN);
        }

        void register() {
            gauge("filter.trusted", "1 while this daemon trusts the filter and confirms it", f -> oneIf(f.trusted()));
            for (Mode mode : Mode.values()) {
                gauge(
                        "filter.mode",
                        "1 for the mode that the filter is in",
                        f -> oneIf(mode.text().equals(f.mode())),
                        "mode",
                        mode.text());
            }
            gauge(
                    "filter.doubted.caches",
                    "Caches that reject nothing, because a rejection was proved wrong",
                    f -> f.doubtedCaches().size());
            whileBuilt("filter.keys", "Keys in the filter, deleted ones too", FilterStatus::rows);
            whileBuilt("filter.size.bytes", "Size of the filter's bits", FilterStatus::bytes);
            whileBuilt("filter.fill.ratio", "Keys as a share of the capacity", FilterStatus::fill);
            whileBuilt("filter.false.positive.ratio", "Estimated false-positive rate", FilterStatus::falsePositiveRate);
            gauge("filter.false.positive.target.ratio", "Configured false-positive rate", FilterStatus::targetRate);
            gauge("rebuild.running", "1 during a rebuild's scan", f -> oneIf(f.scan() != null));
            gauge(
                    "rebuild.last.duration.seconds",
                    "How long the last rebuild took",
                    f -> seconds(
                            f.lastRebuild() == null ? null : f.lastRebuild().millis()));
            gauge(
                    "rebuild.last.timestamp.seconds",
                    "When the last rebuild ended",
                    f -> seconds(
                            f.lastRebuild() == null
                                    ? null
                                    : f.lastRebuild().finishedAt().toEpochMilli()));
            counter("rebuilds", "Rebuilds that have switched", FilterStatus::rebuilds);
            counter("rebuild.failures", "Rebuilds that have failed", FilterStatus::rebuildFailures);
            counter("changes", "Changed keys that the stream has delivered", FilterStatus::changes);
            counter("drift.keys", "Committed keys that the filter was found to lack", FilterStatus::drift);
            counter("repairs", "Partitions that Redis had lost or rolled back", FilterStatus::repairs);
        }

        private void whileBuilt(String name, String description, ToDoubleFunction<FilterStatus> value) {
            gauge(name, description, f -> f.capacity() > 0 ? value.applyAsDouble(f) : Double.NaN);
        }

        private void gauge(String name, String description, ToDoubleFunction<FilterStatus> value, String... tags) {
            Gauge.builder("bloomgate." + name, () -> read(value))
                    .description(description)
                    .tag("filter", filter)
                    .tags(tags)
                    .register(registry);
        }

        private void counter(String name, String description, ToDoubleFunction<FilterStatus> value) {
            // Micrometer holds the object weakly, so pass one that this bean keeps.
            FunctionCounter.builder("bloomgate." + name, status, kept -> read(value))
                    .description(description)
                    .tag("filter", filter)
                    .register(registry);
        }
    }
}
