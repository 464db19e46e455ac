package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** The entry point of {@code ops/bench}, and what its scenarios share. */
public final class Bench {
    private static final String RUN = "The run";
    private static final long SMALL_ROWS = 200_000;

    final Options options;
    final Report report;
    private @Nullable Testbed testbed;

    private Bench(Options options) {
        this.options = options;
        this.report = new Report(Programs.inCheckout("ops/benchmark/target"), options.reportName());
    }

    public static void main(String[] arguments) throws IOException {
        Options options = new Options();
        CommandLine command = new CommandLine(options).setCaseInsensitiveEnumValuesAllowed(true);
        try {
            command.parseArgs(arguments);
            options.validate();
        } catch (ParameterException | IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\nSee ops/bench --help.");
            System.exit(2);
        }
        if (options.help) {
            command.usage(System.out);
            return;
        }
        // The binlog client under Debezium logs there.
        Logger.getLogger("").setLevel(Level.WARNING);
        System.exit(new Bench(options).run() ? 0 : 1);
    }

    /** The servers that most scenarios share. */
    Testbed testbed() throws SQLException {
        if (testbed == null) {
            testbed = new Testbed(options, newServers());
        }
        return testbed;
    }

    Servers newServers() throws SQLException {
        return newServers(options.rows());
    }

    /** For a scenario whose figures do not depend on the table's size. */
    Servers smallServers() throws SQLException {
        return newServers(Math.min(SMALL_ROWS, options.rows()));
    }

    private Servers newServers(long rows) throws SQLException {
        Addresses given = options.addresses();
        return given == null ? new ThrowawayServers(rows) : GivenServers.seeded(given, rows);
    }

    /** Returns whether every scenario ran to its end. A missed goal is a result, not a failure. */
    private boolean run() throws IOException {
        String description = "%,d rows; %d rounds of %s s; %d cores (%s); Java %s. Figures are medians (least to most)."
                .formatted(
                        options.rows(),
                        options.rounds(),
                        Figures.of(options.round().toMillis() / 1e3),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.arch"),
                        Runtime.version());
        report.block(RUN, description);
        Manual manual = new Manual(Programs.inCheckout(""));
        Set<String> unpublished = new TreeSet<>(manual.quotations().keySet());
        Table times = new Table("Scenario", "Seconds");
        List<String> failed = new ArrayList<>();
        for (Scenario scenario : options.scenarios()) {
            Stopwatch time = Stopwatch.createStarted();
            if (!succeeds(scenario)) {
                failed.add(scenario.toString());
            } else if (options.publish) {
                manual.quote(Map.of(RUN, description));
                unpublished.remove(RUN);
                unpublished.removeAll(report.publish(manual));
            }
            System.out.println("(" + time.elapsed().toSeconds() + " s)");
            times.row(scenario, time.elapsed().toSeconds());
            if (!failed.isEmpty() && options.addresses() != null) {
                // Or each scenario would seed the user's server again, only to fail in the same way.
                break;
            }
        }
        closeTestbed();
        report.table("Times", times);
        report.finish();
        if (options.publish) {
            System.out.println("The manual keeps its earlier figures for: " + unpublished);
        }
        if (!failed.isEmpty()) {
            System.out.println("FAILED, and so not published: " + String.join(" ", failed));
        }
        return failed.isEmpty();
    }

    private boolean succeeds(Scenario scenario) {
        report.begin(scenario);
        try {
            if (!scenario.sharesTestbed()) {
                // Even an idle daemon takes some of the cores.
                closeTestbed();
            }
            StolenTime before = StolenTime.soFar();
            scenario.run(this);
            checkState(
                    !options.publish
                            || scenario.hasRounds()
                            || !StolenTime.soFar().spoilsRoundSince(before),
                    "The host took the cores. Run this scenario again.");
            return true;
        } catch (Exception | LinkageError | AssertionError e) {
            e.printStackTrace();
            // The scenario may have left it broken.
            closeTestbed();
            return false;
        }
    }

    private void closeTestbed() {
        if (testbed != null) {
            testbed.close();
            testbed = null;
        }
    }
}
