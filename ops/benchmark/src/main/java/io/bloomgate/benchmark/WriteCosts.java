package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** What a writer pays for a watched data source, while two other readers hold leases, and then with no daemon. */
final class WriteCosts {
    private static final int READERS = 2;
    private static final int TRICKLE = 20;
    private static final int LOOP = 10_000;
    private static final double MOST_ADDED_MILLIS = 5;
    private static final double MOST_SLOWER_PERCENT = 10;

    /** The same work through each data source. Their rounds take turns. */
    private record Pair(String work, Series plain, Series watched) {}

    private final Bench bench;
    private final Testbed testbed;
    private final Bloomgate gate;
    private final DataSource watched;
    private final AtomicLong misses = new AtomicLong();

    private WriteCosts(Bench bench, Testbed testbed, Bloomgate gate) {
        this.bench = bench;
        this.testbed = testbed;
        this.gate = gate;
        watched = gate.watch(testbed.table.pool);
    }

    static void run(Bench bench) throws Exception {
        try (Testbed testbed = new Testbed(bench.options, bench.newServers());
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
        List<Pair> loops = List.of(
                compareJobs("on one connection", source -> () -> loopOnOneConnection(source)),
                compareJobs("taking a connection for each", source -> () -> loopOfConnections(source)));
        Pair trickle = compare("a transaction, 20 a second", this::trickle);
        Pair query = compare("a query by primary key", source -> Loops.backToBack(query(source)));
        Pair miss = compare("a miss with that query", source -> Loops.backToBack(miss(source)));
        testbed.stopDaemon();
        Pair noDaemon =
                compare("a transaction, back to back, with no daemon", source -> Loops.backToBack(transaction(source)));

        reportCalls(List.of(trickle, backToBack, noDaemon, query, miss));
        reportLoops(loops);
        for (Pair pair : List.of(trickle, backToBack)) {
            double added = addedMillis(pair).median();
            bench.report.limit(
                    pair.work + ", watched",
                    "at most " + Figures.of(MOST_ADDED_MILLIS) + " ms added to the median",
                    addedMillis(pair) + " ms",
                    added <= MOST_ADDED_MILLIS);
        }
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

    private Pair compareJobs(String work, Function<DataSource, Callable<Tally>> through) throws Exception {
        Comparison comparison = new Comparison(bench, testbed);
        return measured(
                comparison,
                new Pair(
                        work,
                        comparison.addJob(work + ", plain", testbed.table, through.apply(testbed.table.pool)),
                        comparison.addJob(work + ", watched", testbed.table, through.apply(watched))));
    }

    private static Pair measured(Comparison comparison, Pair pair) throws Exception {
        List<Series> both = comparison.measure();
        Comparison.requireRight(both);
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

    private Call query(DataSource source) {
        return () ->
                PostTable.load(source, PostTable.SELECT, testbed.keys.hot()).isPresent();
    }

    /** Only within a load is a statement noted, and compared with the key. Each call has an entry of its own. */
    private Call miss(DataSource source) {
        GatedCache<Long, Post> cache =
                new Gated(gate).cache("misses", id -> PostTable.load(source, PostTable.SELECT, id));
        return () -> cache.lookup(testbed.keys.present())
                .variant(String.valueOf(misses.incrementAndGet()))
                .get()
                .isPresent();
    }

    private Tally loopOnOneConnection(DataSource source) throws SQLException {
        Stopwatch time = Stopwatch.createStarted();
        try (Connection connection = source.getConnection()) {
            for (int nth = 0; nth < LOOP; nth++) {
                checkState(update(connection));
            }
        }
        return endLoop(time);
    }

    /** As {@code JdbcTemplate} does outside a transaction. */
    private Tally loopOfConnections(DataSource source) throws SQLException {
        Stopwatch time = Stopwatch.createStarted();
        for (int nth = 0; nth < LOOP; nth++) {
            try (Connection connection = source.getConnection()) {
                checkState(update(connection));
            }
        }
        return endLoop(time);
    }

    /** Lets the daemon catch up, untimed, so that the next loop does not pay for this one's writes. */
    private Tally endLoop(Stopwatch time) {
        Tally tally = Tally.of(LOOP, time);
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
        bench.report.costs("What a write pays, in full", seriesOf(pairs));
    }

    private void reportLoops(List<Pair> pairs) {
        Table table = new Table("10,000 autocommit writes", "Plain, ms", "Watched, ms", "Slower, %");
        for (Pair pair : pairs) {
            Spread plain = pair.plain.each(round -> round.tally().nanos / 1e6);
            Spread watchedMillis = pair.watched.each(round -> round.tally().nanos / 1e6);
            Spread slower = watchedMillis.minus(plain).over(plain).times(100);
            table.row(pair.work, plain, watchedMillis, slower);
            bench.report.limit(
                    "10,000 watched autocommit writes, " + pair.work,
                    "at most " + Figures.of(MOST_SLOWER_PERCENT) + " % slower",
                    slower + " %",
                    slower.median() <= MOST_SLOWER_PERCENT);
        }
        bench.report.table("A loop of writes", table);
        bench.report.costs("A loop of writes, in full", seriesOf(pairs));
    }

    private static List<Series> seriesOf(List<Pair> pairs) {
        return pairs.stream()
                .flatMap(pair -> Stream.of(pair.plain, pair.watched))
                .toList();
    }
}
