package io.bloomgate.benchmark;

import com.google.common.base.Stopwatch;
import io.bloomgate.testkit.Programs;
import java.io.IOException;
import java.sql.SQLException;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** The entry point of {@code ops/bench}, and what its scenarios share. */
public final class Bench {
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
        Addresses given = options.addresses();
        return given == null ? new ThrowawayServers(options.rows()) : GivenServers.seeded(given, options.rows());
    }

    /** Returns whether every scenario ran to its end. A missed goal is a result, not a failure. */
    private boolean run() throws IOException {
        report.describeRun(
                "%,d rows; %d rounds of %s s; %d cores (%s); Java %s. Figures are medians (least to most)."
                        .formatted(
                                options.rows(),
                                options.rounds(),
                                Figures.of(options.round().toMillis() / 1e3),
                                Runtime.getRuntime().availableProcessors(),
                                System.getProperty("os.arch"),
                                Runtime.version()),
                options.scenarios());
        boolean complete = true;
        for (Scenario scenario : options.scenarios()) {
            Stopwatch time = Stopwatch.createStarted();
            System.out.println("\n==== " + scenario);
            try {
                scenario.run(this);
            } catch (Exception | LinkageError e) {
                complete = false;
                e.printStackTrace();
                report.limit("the scenario '" + scenario + "'", "runs", "failed", false);
            }
            System.out.println("(" + time.elapsed().toSeconds() + " s)");
            if (!complete && options.addresses() != null) {
                // Or each scenario would seed the user's server again, only to fail in the same way.
                break;
            }
        }
        report.finish();
        if (options.publish && complete) {
            report.publish();
        }
        if (testbed != null) {
            testbed.close();
        }
        return complete;
    }
}
