package io.bloomgate.benchmark;

import io.bloomgate.sdk.Bloomgate;
import java.util.List;

/** What readers cost the servers, and a writer who waits for them: with one reader, and then with a hundred. */
final class ManyReaders {
    private static final int WRITES = 100;

    private ManyReaders() {}

    static void run(Bench bench) throws Exception {
        Table table = new Table(
                "",
                "A second",
                "p50, ms",
                "p99, ms",
                "% of a core: Redis",
                "daemon",
                "kB a second from Redis",
                "Statements a second",
                "Errors");
        try (Testbed testbed = new Testbed(bench.options, bench.smallServers());
                Bloomgate writer = testbed.redis.gate().connect()) {
            for (int count : List.of(1, 100)) {
                for (Series series : measure(bench, testbed, writer, count)) {
                    table.row(
                            series.name(),
                            series.rate().median(),
                            series.millisAt(50),
                            series.millisAt(99),
                            series.percentOfCore(Usage::redis).median(),
                            series.percentOfCore(Usage::daemon).median(),
                            series.perSecond(Usage::redisBytesSent).median() / 1e3,
                            series.perSecond(Usage::statements).median(),
                            series.total().errors);
                    bench.report.firstError(series.name(), series.total());
                }
            }
        }
        bench.report.table("Many readers", table);
    }

    /** The readers load with no I/O, so as to add no statement. */
    private static List<Series> measure(Bench bench, Testbed testbed, Bloomgate writer, int count) throws Exception {
        try (Readers readers = new Readers(testbed, count, Posts.COMPUTED)) {
            readers.awaitLeases();
            String name = count == 1 ? "1 reader" : count + " readers";
            Comparison comparison = new Comparison(bench, testbed);
            comparison.add(name + ", absent keys", Loops.open(DatabaseShield.FLOOD, testbed.keys.absentFrom(readers)));
            comparison.add(name + ", announced writes", Loops.open(WRITES, () -> {
                boolean written = testbed.table.updateAnyRow();
                writer.announceWrite();
                return written;
            }));
            List<Series> all = comparison.measure();
            Comparison.requireAnswers(all);
            return all;
        }
    }
}
