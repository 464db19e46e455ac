package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.GatedCache;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;

/**
 * One transaction of many inserts, timed from its commit until the last row has been handled. Each contender has a
 * server to itself, since on a shared one it would also read the other's binlog.
 */
final class LargeTransaction {
    private static final long MOST_ROWS = 1_000_000;
    private static final int MOST_ROUNDS = 3;
    private static final long SEEDED = 10_000;

    private final long rows;

    private LargeTransaction(long rows) {
        this.rows = rows;
    }

    static void run(Bench bench) throws Exception {
        new LargeTransaction(Math.min(MOST_ROWS, bench.options.rowsDividedBy(4))).compare(bench);
    }

    private void compare(Bench bench) throws Exception {
        int rounds = Math.min(MOST_ROUNDS, bench.options.rounds());
        // As large as the usual filter, and too large to fill up and be rebuilt.
        long capacity = bench.options.rows() * 3 / 2 + SEEDED + rows * (rounds + 1);
        Map<String, String> settings = Map.of("bloomgate.filters.posts.capacity", String.valueOf(capacity));
        try (Testbed testbed = new Testbed(bench.options, new ThrowawayServers(SEEDED), "", settings);
                Gated reader = new Gated(testbed.redis.gate().mirrorBytes(0).connect());
                PostTable twin = new PostTable(SEEDED);
                StockDebezium debezium = new StockDebezium(twin, Map.of(), change -> {});
                PostTable third = new PostTable(SEEDED);
                BareBinlogClient bare = new BareBinlogClient(third)) {
            GatedCache<Long, Post> cache = reader.cache("transaction", testbed.table::load);
            AtomicLong ourRows = new AtomicLong(SEEDED);
            AtomicLong theirRows = new AtomicLong(SEEDED);

            List<Double> evictionMillis = new ArrayList<>();
            Comparison comparison = new Comparison(bench, testbed);
            Series ours = comparison.addJob("Bloomgate, into Redis", testbed.table, () -> {
                // An absent key is denied only once a fence has passed, and so all rows before it are in Redis.
                Tally tally = stream(testbed.table, ourRows, () -> !cache.mightExist(testbed.keys.absent()));
                checkState(cache.mightExist(Keys.id(ourRows.get() - 1)), "The last row was called absent.");
                // This also keeps the daemon's remaining work out of the next contender's round.
                Stopwatch evicting = Stopwatch.createStarted();
                await(() -> !defersEvictions(testbed));
                evictionMillis.add((double) evicting.elapsed().toMillis());
                return tally;
            });
            Series theirs = comparison.addJob("Debezium, empty handler", twin, () -> {
                long expected = debezium.rows() + rows;
                return stream(twin, theirRows, () -> debezium.rows() >= expected);
            });
            AtomicLong bareRows = new AtomicLong(SEEDED);
            Series decoding = comparison.addJob("the bare binlog client", third, () -> {
                long expected = bare.rows() + rows;
                return stream(third, bareRows, () -> bare.rows() >= expected);
            });
            bench.report.costs("A large transaction, per row", comparison.measure(rounds));
            checkState(testbed.status().path("rebuilds").asLong() == 1, "The rows came by a scan, not by the stream.");
            bench.report.ratio(
                    "a transaction of %,d rows".formatted(rows), ours.rate().over(theirs.rate()), 4, "Debezium alone");
            Spread times = decoding.rate().over(ours.rate());
            bench.report.limit(
                    "%,d inserts, until a fence passes".formatted(rows),
                    "at most 8 × the bare binlog client's time",
                    times.toString(),
                    times.median() <= 8);
            bench.report.note("A fence for values would pass %s ms later, once the rows have been evicted."
                    .formatted(new Spread(evictionMillis.subList(1, evictionMillis.size()))));
        }
    }

    private Tally stream(PostTable table, AtomicLong rowsSoFar, Callable<Boolean> handled) {
        table.database().execute(PostTable.insertRows(rowsSoFar.getAndAdd(rows), rows));
        Stopwatch time = Stopwatch.createStarted();
        await(handled);
        return Tally.of(rows, time);
    }

    private static void await(Callable<Boolean> handled) {
        Awaitility.await("the last row is handled")
                .atMost(Duration.ofMinutes(5))
                .pollInterval(Duration.ofMillis(10))
                .until(handled);
    }

    /** A partition's generation has a suffix meanwhile. */
    private static boolean defersEvictions(Testbed testbed) {
        RedisCommands<String, String> redis = testbed.redisPrimaries().get(0).commands();
        return IntStream.range(0, Layout.PARTITIONS)
                .mapToObj(new Layout(Testbed.FILTER)::state)
                .anyMatch(state -> redis.hget(state, "generation").contains("."));
    }
}
