package io.bloomgate.daemon.config;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Mode;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Every {@code bloomgate.*} key. The manual's settings page explains them, and is tested against this. */
@ConfigMapping(prefix = "bloomgate")
public interface Settings {
    Map<String, FilterSettings> filters();

    @WithDefault(Layout.DEFAULT_PREFIX)
    String keyPrefix();

    @WithDefault("0 3 * * *")
    String rebuildCron();

    Optional<Integer> rebuildRowsPerSecond();

    @WithDefault("25")
    int rebuildBusyThreads();

    @WithDefault("10s")
    Duration settleWindow();

    @WithDefault("false")
    boolean primaryReplicates();

    Optional<List<String>> servers();

    Optional<List<String>> replicas();

    Optional<List<String>> unrelatedTables();

    Optional<String> adminToken();

    Optional<String> monitoringAddress();

    /** The keys under {@code bloomgate.filters.NAME}. */
    interface FilterSettings {
        Optional<List<String>> table();

        Optional<List<String>> column();

        Optional<List<String>> joins();

        @WithDefault("true")
        boolean gate();

        Optional<List<String>> ignoreColumns();

        @WithDefault("0.0001")
        double falsePositiveRate();

        @WithDefault("100000")
        long capacity();

        @WithDefault("enforce")
        Mode mode();
    }
}
