package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import io.bloomgate.format.Layout;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;

/** What a daemon costs with no reader and no writer. */
final class IdleDaemon {
    private static final long ROWS = 10_000;
    private static final int SECONDS = 5;

    private IdleDaemon() {}

    static void run(Bench bench) throws Exception {
        Comparison comparison = new Comparison(bench, bench.testbed());
        Series idle = comparison.add("idle", length -> {
            Stopwatch time = Stopwatch.createStarted();
            Thread.sleep(2 * length.toMillis());
            return Tally.of(1, time);
        });
        comparison.measure(bench.options.rounds());
        checkState(bench.testbed().daemon.isReady(), "The daemon does not serve.");

        Spread daemon = idle.percentOfCore(Usage::daemon);
        Table table = new Table("% of a core: daemon", "Redis", "database", "Commands a second", "Statements a second");
        table.row(
                daemon,
                idle.percentOfCore(Usage::redis),
                idle.percentOfCore(Usage::database),
                idle.perSecond(Usage::commands),
                idle.perSecond(Usage::statements));
        bench.report.table("An idle daemon", table);
        bench.report.limit("an idle daemon, % of a core", "under 3", daemon.toString(), daemon.median() < 3);
        if (bench.options.addresses() == null) {
            try (Testbed own = new Testbed(bench.options, new ThrowawayServers(ROWS))) {
                own.stopDaemon();
                countCommands(bench, own, 1, 8, 400);
                countCommands(bench, own, 8, 256, 2_000);
            }
        }
    }

    /** Redis counts the commands inside scripts too. */
    private static void countCommands(Bench bench, Testbed testbed, int filtersBefore, int filters, int goal)
            throws InterruptedException {
        addFilters(testbed.builder, testbed.table.database(), filtersBefore, filters);
        try (DaemonProcess daemon = testbed.startAnotherDaemon().awaitReady()) {
            // A partition comes to rest with a write after its last change is forgotten. 512 get one each second.
            Thread.sleep(Layout.CHANGES_REMEMBERED.toMillis() + 3000 + 1000L * filters * Layout.PARTITIONS / 512);
            double before = testbed.redisInfo("total_commands_processed");
            Thread.sleep(SECONDS * 1000L);
            long perSecond = Math.round((testbed.redisInfo("total_commands_processed") - before) / SECONDS);
            checkState(daemon.isReady(), "The daemon does not serve.");
            bench.report.limit(
                    "Redis commands a second, of %d idle filters".formatted(filters),
                    "at most %,d".formatted(goal),
                    "%,d".formatted(perSecond),
                    perSecond <= goal);
            daemon.process().terminate();
        }
    }

    /** Adds empty tables, each with a filter, to bring the number of filters from one figure to the other. */
    static void addFilters(DaemonProcess.Builder settings, Database database, int from, int to) {
        for (int nth = from; nth < to; nth++) {
            database.execute("CREATE TABLE t" + nth + " (id INT PRIMARY KEY)");
            settings.filter("t" + nth, "t" + nth, "id");
        }
    }
}
