package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import io.bloomgate.sdk.Bloomgate;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import javax.sql.DataSource;

/** What a writer pays for a watched data source, while two other readers hold leases, and then with no daemon. */
final class WriteCosts {
    private static final int READERS = 2;
    private static final int TRICKLE = 20;
    private static final int LOOP = 10_000;

    /** The same work through each data source. Their rounds take turns. */
    private record Pair(String work, Series plain, Series watched) {}

    private final Bench bench;
    private final Testbed testbed;
    private final Bloomgate gate;
    private final DataSource watched;

    private WriteCosts(Bench bench, Testbed testbed, Bloomgate gate) {
        this.bench = bench;
        this.testbed = testbed;
        this.gate = gate;
        watched = gate.watch(testbed.table.pool);
    }

    static void run(Bench bench) throws Exception {
        try (Testbed testbed = new Testbed(bench.options, bench.smallServers());
                Readers readers = new Readers(testbed, READERS, testbed.table::load)) {
            readers.awaitLeases();
            // The writer has a cache too, and so a lease, as an application would.
            try (Gated writer = new Gated(testbed)) {
                writer.cache("readers", testbed.table::load);
                new WriteCosts(bench, testbed, writer.gate()).measure();
            }
        }
    }

    private void measure() throws Exception {
        // The busiest first, since they warm up the code of the rest.
        Pair backToBack = compare("a transaction, back to back", source -> Loops.backToBack(transaction(source)));
        Pair loop = compareLoops();
        Pair trickle = compare("a transaction, 20 a second", this::trickle);
        testbed.stopDaemon();
        Pair noDaemon =
                compare("a transaction, back to back, with no daemon", source -> Loops.backToBack(transaction(source)));

        reportCalls(List.of(trickle, backToBack, noDaemon));
        reportLoop(loop);
    }

    private Pair compare(String work, Function<DataSource, Workload> through) throws Exception {
        Comparison comparison = new Comparison(bench, testbed);
        return measured(
                comparison,
                new Pair(
                        work,
                        comparison.add(work + ", plain", through.apply(testbed.table.pool)),
                        comparison.add(work + ", watched", through.apply(watched))));
    }

    private Pair compareLoops() throws Exception {
        String work = "%,d autocommit writes".formatted(LOOP);
        Comparison comparison = new Comparison(bench, testbed);
        return measured(
                comparison,
                new Pair(
                        work,
                        comparison.addJob(work + ", plain", testbed.table, () -> loop(testbed.table.pool)),
                        comparison.addJob(work + ", watched", testbed.table, () -> loop(watched))));
    }

    private static Pair measured(Comparison comparison, Pair pair) throws Exception {
        List<Series> both = comparison.measure();
        Comparison.requireAnswers(both);
        for (Series series : both) {
            checkState(series.total().errors == 0, "%s failed: %s", series.name(), series.total().firstError);
        }
        return pair;
    }

    /** Its rounds are twice as long as the others, since they have so few calls. */
    private Workload trickle(DataSource source) {
        return length -> Loops.open(TRICKLE, 1, transaction(source)).run(length.multipliedBy(2));
    }

    private Call transaction(DataSource source) {
        return () -> {
            try (Connection connection = source.getConnection()) {
                connection.setAutoCommit(false);
                boolean written = update(connection);
                connection.commit();
                return written;
            }
        };
    }

    /** Takes a connection for each write, as {@code JdbcTemplate} does outside a transaction. */
    private Tally loop(DataSource source) throws SQLException {
        Stopwatch time = Stopwatch.createStarted();
        for (int nth = 0; nth < LOOP; nth++) {
            try (Connection connection = source.getConnection()) {
                checkState(update(connection));
            }
        }
        Tally tally = Tally.of(LOOP, time);
        // The daemon catches up, untimed, so that the next loop does not pay for this one's writes.
        gate.announceWrite();
        return tally;
    }

    private boolean update(Connection connection) throws SQLException {
        return PostTable.write(connection, PostTable.UPDATE, testbed.keys.hot());
    }

    private static Spread addedMillis(Pair pair) {
        return pair.watched.nanosAt(50).minus(pair.plain.nanosAt(50)).times(1e-6);
    }

    private void reportCalls(List<Pair> pairs) {
        Table table =
                new Table("", "Plain: p50, ms", "p99, ms", "Watched: p50, ms", "p99, ms", "Added to the median, ms");
        for (Pair pair : pairs) {
            table.row(
                    pair.work,
                    pair.plain.millisAt(50),
                    pair.plain.millisAt(99),
                    pair.watched.millisAt(50),
                    pair.watched.millisAt(99),
                    addedMillis(pair));
        }
        bench.report.table("What a write pays", table);
    }

    private void reportLoop(Pair pair) {
        Spread plain = pair.plain.each(round -> round.tally().nanos / 1e6);
        Spread watchedMillis = pair.watched.each(round -> round.tally().nanos / 1e6);
        Table table = new Table("", "Plain, ms", "Watched, ms", "Slower, %");
        table.row(
                pair.work,
                plain,
                watchedMillis,
                watchedMillis.minus(plain).over(plain).times(100));
        bench.report.table("A loop of writes", table);
    }
}
