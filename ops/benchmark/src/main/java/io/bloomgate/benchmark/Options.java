package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. */
@Command(
        name = "ops/bench",
        sortOptions = false,
        description =
                "Measures Bloomgate beside its peers, on throwaway servers or on yours. Run nothing else meanwhile.",
        footer = {
            "%nJAVA_OPTS reaches the benchmark's JVM, which is also the readers', and those of mixed and spring.",
            "BENCH_DATABASE_PASSWORD and BENCH_REDIS_PASSWORD are for your servers."
        })
final class Options {
    private static final long LEAST_ROWS = 10_000;
    private static final long MOST_ROWS = 1_000_000_000;

    @Parameters(paramLabel = "SCENARIO", description = "Only these, of: ${COMPLETION-CANDIDATES}.")
    private List<Scenario> chosen = new ArrayList<>();

    @Option(names = "--quick", description = "Only absent, miss, rebuild and mixed, smaller and shorter.")
    boolean quick;

    @Option(names = "--scale", description = "Only growth, cluster and readers, on ten times the rows.")
    private boolean scale;

    @Option(names = "--rows", paramLabel = "N", description = "10 million by default; 100 million with --scale.")
    private @Nullable Long rows;

    @Option(names = "--rounds", paramLabel = "N", description = "After the warm-up; 5 by default, 3 with --quick.")
    private @Nullable Integer rounds;

    @Option(names = "--seconds", paramLabel = "S", description = "Of one round; 1 by default, 0.7 with --quick.")
    private @Nullable Double seconds;

    @Option(names = "--warm-up", paramLabel = "S", description = "A contender's longest; 4 rounds by default.")
    private @Nullable Integer warmUp;

    @Option(names = "--threads", paramLabel = "N", description = "In place of each contender's best number.")
    private @Nullable Integer threads;

    @Option(names = "--only", paramLabel = "REGEX", description = "Only contenders or events with a match.")
    private @Nullable Pattern only;

    @Option(names = "--database", paramLabel = "URL", description = "Your server, as jdbc:mysql://HOST:PORT.")
    private @Nullable String database;

    @Option(names = "--user", paramLabel = "NAME", description = "Its account; root by default.")
    private String user = "root";

    @Option(names = "--redis", paramLabel = "URL", description = "Your Redis, as redis://HOST:PORT.")
    private @Nullable String redis;

    @Option(names = "--daemon-opts", paramLabel = "OPTIONS", description = "For the daemon's JVM. Use absolute paths.")
    String daemonOptions = "";

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting of the daemon.")
    Map<String, String> daemonSettings = new HashMap<>();

    @Option(names = "--publish", description = "Put each scenario's results into the README and the manual.")
    boolean publish;

    @Option(names = "--no-build", description = "Use the last build.")
    boolean noBuild;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this.")
    boolean help;

    void validate() {
        checkArgument(rows() >= LEAST_ROWS && rows() <= MOST_ROWS, "--rows must be %s to %s.", LEAST_ROWS, MOST_ROWS);
        checkArgument(rounds() >= 1 && rounds() <= 100, "--rounds must be 1 to 100.");
        checkArgument(round().toMillis() >= 100 && round().toSeconds() <= 600, "--seconds must be 0.1 to 600.");
        checkArgument(warmUp == null || (warmUp >= 1 && warmUp <= 600), "--warm-up must be 1 to 600.");
        checkArgument(threads == null || (threads >= 2 && threads <= 4096), "--threads must be 2 to 4096.");
        checkArgument(!publish || (only == null && threads == null), "--publish takes no --only or --threads.");
        checkArgument((database == null) == (redis == null), "Give both --database and --redis, or neither.");
        if (addresses() != null) {
            checkArgument(!scale, "--scale needs throwaway servers.");
            for (Scenario scenario : chosen) {
                checkArgument(scenario.runsOnGivenServers(), "The scenario '%s' needs throwaway servers.", scenario);
            }
        }
    }

    /** Null unless the user named servers. */
    @Nullable
    Addresses addresses() {
        Map<String, String> environment = System.getenv();
        return database == null || redis == null
                ? null
                : new Addresses(
                        database,
                        user,
                        environment.getOrDefault("BENCH_DATABASE_PASSWORD", ""),
                        redis,
                        environment.getOrDefault("BENCH_REDIS_PASSWORD", ""));
    }

    Set<Scenario> scenarios() {
        if (!chosen.isEmpty()) {
            return EnumSet.copyOf(chosen);
        }
        Set<Scenario> all = EnumSet.range(scale ? Scenario.GROWTH : Scenario.ABSENT, Scenario.READERS);
        if (quick && !scale) {
            all.retainAll(EnumSet.of(Scenario.ABSENT, Scenario.MISS, Scenario.REBUILD, Scenario.MIXED));
        }
        all.removeIf(scenario -> database != null && !scenario.runsOnGivenServers());
        return all;
    }

    boolean includes(String contender) {
        return only == null || only.matcher(contender).find();
    }

    List<Integer> threadCounts(List<Integer> usual) {
        return threads == null ? usual : List.of(threads);
    }

    long rows() {
        return requireNonNullElse(rows, (scale ? 100_000_000L : 10_000_000L) / (quick ? 10 : 1));
    }

    long rowsDividedBy(int divisor) {
        return Math.max(LEAST_ROWS, rows() / divisor);
    }

    int rounds() {
        return requireNonNullElse(rounds, quick ? 3 : 5);
    }

    Duration round() {
        return Duration.ofMillis(Math.round(1000 * requireNonNullElse(seconds, quick ? 0.7 : 1.0)));
    }

    Duration longestWarmUp() {
        return warmUp == null ? round().multipliedBy(4) : Duration.ofSeconds(warmUp);
    }

    /** So that a short run does not overwrite the results of a long one. */
    String reportName() {
        if (!chosen.isEmpty()) {
            return "chosen";
        }
        return (scale ? "scale" : "peers") + (quick ? "-quick" : "");
    }
}
