package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.redisson.api.RBloomFilter;

/** A rebuild from request to switch, beside merely reading the keys, and beside Redisson's way to fill a filter. */
final class Rebuilds {
    private static final String SCAN = "SELECT id FROM posts";
    private static final int KEYS_PER_ADD = 1_000;
    private static final int ADDING_THREADS = 4;

    private Rebuilds() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        RBloomFilter<Long> filter = testbed.recipe().newFilter("recipe:bulk", testbed.capacity());
        Comparison comparison = new Comparison(bench, testbed);
        Series rebuild = comparison.addJob("Bloomgate's rebuild", testbed.table, () -> rebuild(testbed));
        Series text = comparison.addJob("a bare scan, text protocol", testbed.table, () -> scan(testbed.table, false));
        Series binary =
                comparison.addJob("a bare scan, binary protocol", testbed.table, () -> scan(testbed.table, true));
        Series bulk =
                comparison.add("Redisson's bulk add, of a sample", length -> bulkAdd(testbed.keys, filter, length));
        comparison.run("Rebuild, per key");
        filter.delete();

        Spread scan = text.rate().orHigher(binary.rate());
        double rows = (double) testbed.keys.rows();
        bench.report.note(
                "A rebuild takes %s s, and the faster scan %s s. At its sample's rate, Redisson would take %s s."
                        .formatted(
                                Figures.of(rows / rebuild.rate().median()),
                                Figures.of(rows / scan.median()),
                                Figures.of(rows / bulk.rate().median())));
        bench.report.note(
                ("The first build took %s s, once. That is from the daemon's request until Redis has all bits: it"
                                + " counts the rows and reads each twice, in a JVM that has just started and is still compiling."
                                + " The JVM's start and the inspection of the table are left out, and the bare scan is warmed up.")
                        .formatted(Figures.of(testbed.firstBuildMillis / 1e3)));
        judge(bench.report, "a first build", scan.median() * testbed.firstBuildMillis / 1e3 / rows, 2.5);
        judge(bench.report, "a rebuild", scan.over(rebuild.rate()).median(), 1.5);
        bench.report.ratio("rebuild, keys a second", rebuild.rate().over(bulk.rate()), 30, "Redisson's bulk add");
    }

    private static void judge(Report report, String work, double scans, double goal) {
        report.limit(
                work, "at most " + Figures.of(goal) + " × a bare scan's time", Figures.of(scans) + " ×", scans <= goal);
    }

    private static Tally rebuild(Testbed testbed) throws Exception {
        Stopwatch time = Stopwatch.createStarted();
        testbed.rebuild();
        Tally tally = Tally.of(testbed.keys.rows(), time);
        JsonNode last = testbed.status().path("lastRebuild");
        checkState(
                last.path("rows").asLong() == tally.right && last.path("drift").asLong() == 0, "Wrong: %s", last);
        return tally;
    }

    private static Tally scan(PostTable table, boolean prepared) throws SQLException {
        Stopwatch time = Stopwatch.createStarted();
        long rows = 0;
        try (Connection connection = table.pool.getConnection();
                Statement statement = prepared ? connection.prepareStatement(SCAN) : connection.createStatement()) {
            // The driver's sign to stream rows.
            statement.setFetchSize(Integer.MIN_VALUE);
            try (ResultSet result =
                    prepared ? ((PreparedStatement) statement).executeQuery() : statement.executeQuery(SCAN)) {
                while (result.next()) {
                    rows += result.getLong(1) > 0 ? 1 : 0;
                }
            }
        }
        checkState(rows == table.keys.rows(), "The scan read %s rows.", rows);
        return Tally.of(rows, time);
    }

    private static Tally bulkAdd(Keys keys, RBloomFilter<Long> filter, Duration length) throws Exception {
        Tally tally = Loops.closed(ADDING_THREADS, () -> {
                    List<Long> batch = LongStream.generate(keys::present)
                            .limit(KEYS_PER_ADD)
                            .boxed()
                            .toList();
                    filter.add(batch);
                    return filter.contains(batch.get(0));
                })
                .run(length);
        tally.right *= KEYS_PER_ADD;
        tally.latencyNanos.reset();
        return tally;
    }
}
