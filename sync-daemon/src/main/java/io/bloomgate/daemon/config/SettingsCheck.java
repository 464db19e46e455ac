package io.bloomgate.daemon.config;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Tables;
import io.smallrye.config.SmallRyeConfig;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Checks the ranges of the settings and how they fit together. It finds all problems, so that one edit mends them. */
final class SettingsCheck {
    private static final int MAX_FILTERS = 256;
    private static final long MAX_CAPACITY = 100_000_000_000L;

    private final List<String> problems = new ArrayList<>();

    private SettingsCheck() {}

    static List<String> problems(SmallRyeConfig config) {
        SettingsCheck check = new SettingsCheck();
        Settings settings = config.getConfigMapping(Settings.class);
        check.attempt(() -> {
            DatabaseUrl url = new DatabaseUrl(config);
            FilterSpec.all(settings, url);
            TablePattern.unrelated(settings, url);
            ServerSpec.all(settings, url);
        });
        check.redis(config);
        check.daemon(settings);
        check.http(config, settings);
        settings.filters().forEach(check::filter);
        return check.problems;
    }

    private void redis(SmallRyeConfig config) {
        require(
                config.getOptionalValues("quarkus.redis.hosts", String.class)
                        .filter(hosts -> hosts.stream().allMatch(host -> isRedisUrl(host.strip())))
                        .isPresent(),
                "quarkus.redis.hosts must be a Redis URL, like this: redis://127.0.0.1:6379. Percent-encode special characters in a password, or set quarkus.redis.password.");
        require(
                config.getOptionalValue("quarkus.redis.client-type", String.class).stream()
                        .allMatch(type -> type.strip().matches("(?i)standalone|cluster|sentinel|replication")),
                "quarkus.redis.client-type must be standalone, cluster or sentinel.");
    }

    private void daemon(Settings settings) {
        require(settings.filters().size() <= MAX_FILTERS, "A daemon keeps at most " + MAX_FILTERS + " filters.");
        require(
                settings.settleWindow().compareTo(Duration.ofSeconds(1)) >= 0
                        && settings.settleWindow().compareTo(Duration.ofHours(1)) <= 0,
                "bloomgate.settle-window must be between 1s and 1h.");
        require(
                settings.rebuildRowsPerSecond().orElse(1) > 0,
                "bloomgate.rebuild-rows-per-second must be at least 1. Leave it out for no cap.");
        require(settings.rebuildBusyThreads() > 0, "bloomgate.rebuild-busy-threads must be at least 1.");
        attempt(() -> Layout.checkPrefix(settings.keyPrefix()));
        attempt(() -> require(
                new Schedule(settings.rebuildCron()).next().isPresent(),
                "bloomgate.rebuild-cron names no time in the future."));
    }

    private void http(SmallRyeConfig config, Settings settings) {
        require(
                settings.adminToken().stream().allMatch(token -> token.matches("[!-~]{24,256}")),
                "bloomgate.admin-token must be 24 to 256 visible ASCII characters. Make one with: openssl rand -hex 24");
        attempt(() -> new HttpAddress(config));
        attempt(() -> HttpAddress.checkLocked(config, settings));
        // Vert.x would share one port between the two listeners, and let them take turns.
        settings.monitoringAddress()
                .ifPresent(address -> attempt(() -> require(
                        HttpAddress.parseMonitoring(address).getPort()
                                != new HttpAddress(config).forClients().getPort(),
                        "bloomgate.monitoring-address needs another port than quarkus.http.port.")));
    }

    private void filter(String name, Settings.FilterSettings filter) {
        attempt(() -> Layout.checkName("filter", name));
        String prefix = "bloomgate.filters." + name;
        require(!name.equals(Tables.FILTER), prefix + " has the name of the daemon's own filter. Give it another.");
        require(
                filter.falsePositiveRate() >= 1e-9 && filter.falsePositiveRate() <= 0.5,
                prefix + ".false-positive-rate must be between 0.000000001 and 0.5. For 0.01 %, write 0.0001.");
        require(
                filter.capacity() >= 1 && filter.capacity() <= MAX_CAPACITY,
                prefix + ".capacity must be between 1 and " + MAX_CAPACITY + ".");
    }

    /** Quarkus would refuse the same, in a message that repeats the password. */
    private static boolean isRedisUrl(String url) {
        try {
            URI parsed = new URI(url);
            // An unescaped '#', '?' or '/' in a password ends the authority before the '@'.
            return url.matches("rediss?://.+")
                    && parsed.getRawAuthority() != null
                    && url.indexOf('@') == url.lastIndexOf('@')
                    && parsed.getRawPath().matches("(/\\d{0,9})?")
                    && url.contains("@") == parsed.getRawAuthority().contains("@");
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private void attempt(Runnable step) {
        try {
            step.run();
        } catch (Refusal | IllegalArgumentException e) {
            problems.add(String.valueOf(e.getMessage()));
        }
    }

    private void require(boolean condition, String otherwise) {
        if (!condition) {
            problems.add(otherwise);
        }
    }
}
