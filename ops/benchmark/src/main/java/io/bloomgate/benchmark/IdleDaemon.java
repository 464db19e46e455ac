package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;

/** What a daemon costs with no reader and no writer. */
final class IdleDaemon {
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
    }
}
