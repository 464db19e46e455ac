package io.bloomgate.daemon.config;

import com.google.common.base.Splitter;
import io.bloomgate.format.Layout;
import io.smallrye.config.Expressions;
import io.smallrye.config.SmallRyeConfig;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;

/** The ranges of the settings. */
final class SettingsCheck {
    private static final int MAX_FILTERS = 256;
    private static final long MAX_CAPACITY = 100_000_000_000L;

    private SettingsCheck() {}

    static void check(SmallRyeConfig config) {
        Settings settings = config.getConfigMapping(Settings.class);
        checkPasswordsExpand(config);
        DatabaseUrl url = new DatabaseUrl(config);
        require(
                config.getOptionalValue("quarkus.redis.hosts", String.class)
                        .filter(hosts -> Splitter.on(',')
                                .trimResults()
                                .omitEmptyStrings()
                                .splitToStream(hosts)
                                .allMatch(SettingsCheck::isRedisUrl))
                        .isPresent(),
                "quarkus.redis.hosts must be a Redis URL, like this: redis://127.0.0.1:6379. Percent-encode special characters in a password, or set quarkus.redis.password.");
        require(
                config.getOptionalValue("quarkus.http.port", String.class).stream()
                        .allMatch(port -> port.matches("\\d{1,5}") && Integer.parseInt(port) <= 65_535),
                "quarkus.http.port must be a number up to 65535.");
        require(
                !settings.filters().isEmpty(),
                "No filter is configured. Set bloomgate.filters.NAME.table and bloomgate.filters.NAME.column.");
        require(settings.filters().size() <= MAX_FILTERS, "A daemon keeps at most " + MAX_FILTERS + " filters.");
        require(
                settings.settleWindow().compareTo(Duration.ofSeconds(1)) >= 0
                        && settings.settleWindow().compareTo(Duration.ofHours(1)) <= 0,
                "bloomgate.settle-window must be between 1s and 1h.");
        require(
                new Schedule(settings.rebuildCron()).next().isPresent(),
                "bloomgate.rebuild-cron names no time in the future.");
        settings.filters().forEach((name, filter) -> check(name, filter, url));
    }

    private static void check(String name, Settings.FilterSettings filter, DatabaseUrl url) {
        try {
            Layout.checkName("filter", name);
        } catch (IllegalArgumentException e) {
            throw new Refusal(String.valueOf(e.getMessage()));
        }
        String prefix = "bloomgate.filters." + name;
        require(
                filter.falsePositiveRate() >= 1e-9 && filter.falsePositiveRate() <= 0.5,
                prefix + ".false-positive-rate must be between 0.000000001 and 0.5. For 0.01 %, write 0.0001.");
        require(
                filter.capacity() >= 1 && filter.capacity() <= MAX_CAPACITY,
                prefix + ".capacity must be between 1 and " + MAX_CAPACITY + ".");
        Source.of(name, filter, url);
    }

    /** A value with an expression that cannot be expanded would count as not set. */
    private static void checkPasswordsExpand(SmallRyeConfig config) {
        for (String key : List.of("quarkus.datasource.password", "quarkus.redis.password")) {
            require(
                    config.getConfigValue(key).getValue() != null
                            || Expressions.withoutExpansion(
                                            () -> config.getConfigValue(key).getValue())
                                    == null,
                    key + " has a ${...} that names no variable. Write $ as $$ if it is part of the password.");
        }
    }

    /** Quarkus would refuse the same, in a message that repeats the password. */
    private static boolean isRedisUrl(String url) {
        try {
            URI parsed = new URI(url);
            // An unescaped '#', '?' or '/' in a password ends the authority before the '@'.
            return url.matches("rediss?://.+")
                    && parsed.getRawAuthority() != null
                    && url.contains("@") == parsed.getRawAuthority().contains("@");
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new Refusal(otherwise);
        }
    }
}
