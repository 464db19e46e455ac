package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.Layout;
import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;

/** The same flood and the same writes, with one reader and then spread over a hundred. Then {@link ManyLeases}. */
final class ManyReaders {
    private static final int MANY = 100;
    private static final int UPDATES = 100;
    private static final int BUFFER_SAMPLES = 10;
    private static final double STATEMENTS_WITHIN = 1.25;
    private static final long BUFFER_LIMIT = 1 << 20;

    private record Result(Series series, Spread statusStatements, double bytesPerReader, long largestBuffer) {}

    private ManyReaders() {}

    static void run(Bench bench) throws Exception {
        try (Testbed testbed = new Testbed(bench.options, new ThrowawayServers(bench.options.rowsDividedBy(100)));
                RedisClient client = RedisClient.create()) {
            Result one = measure(bench, testbed, client, 1);
            Result many = measure(bench, testbed, client, MANY);
            List<Series> both = List.of(one.series, many.series);
            bench.report.costs("Readers of one daemon: 5,000 absent keys and 100 updates a second in all", both);
            Comparison.requireRight(both);

            Table table = new Table(
                    "", "Status statements a second", "Feed bytes a second, to each", "Largest output buffer, bytes");
            for (Result result : List.of(one, many)) {
                table.row(result.series.name(), result.statusStatements, result.bytesPerReader, result.largestBuffer);
            }
            bench.report.table("Their fences and their feed", table);
            double growth = many.statusStatements.median() / one.statusStatements.median();
            boolean keptUp = both.stream().allMatch(series -> series.rate().median() > 0.9 * DatabaseShield.FLOOD);
            bench.report.limit(
                    "status statements, 100 readers",
                    "at most " + STATEMENTS_WITHIN + " × those of 1",
                    Figures.of(growth) + " ×" + (keptUp ? "" : ", but the readers fell behind the flood"),
                    keptUp && growth <= STATEMENTS_WITHIN);
            bench.report.limit(
                    "feed bytes a second, 1 reader",
                    "at most 25,000",
                    Figures.of(one.bytesPerReader),
                    one.bytesPerReader <= 25_000);
            bench.report.limit(
                    "the feed's largest buffer, 100 readers",
                    "under 1 MiB",
                    "%,d bytes".formatted(many.largestBuffer),
                    many.largestBuffer < BUFFER_LIMIT);

            ManyLeases.measure(bench, testbed, MANY);
        }
    }

    /** The readers load with no I/O, so as to add no statement. */
    private static Result measure(Bench bench, Testbed testbed, RedisClient client, int count) throws Exception {
        try (Readers anyReader = new Readers(testbed, count, Posts.COMPUTED)) {
            Workload traffic = Loops.open(DatabaseShield.FLOOD, testbed.keys.absentFrom(anyReader))
                    .beside(Loops.open(UPDATES, testbed.table::updateAnyRow));
            LongAccumulator largestBuffer = new LongAccumulator(Math::max, 0);
            Workload sampling = Loops.open(BUFFER_SAMPLES, () -> {
                largestBuffer.accumulate(largestFeedBuffer(testbed));
                return true;
            });

            Comparison comparison = new Comparison(bench, testbed);
            Series series = comparison.add(count == 1 ? "1 reader" : count + " readers", traffic.beside(sampling));
            double feedBytes =
                    (double) feedBytesDuring(testbed, client, () -> comparison.measure(bench.options.rounds()));
            long updates = UPDATES * bench.options.round().toMillis() / 1000;
            return new Result(
                    series,
                    series.perSecond(usage -> usage.statements() - updates),
                    series.total().perSecond(feedBytes),
                    largestBuffer.get());
        }
    }

    /** Listens to the feed as one more reader would. */
    private static long feedBytesDuring(Testbed testbed, RedisClient client, Callable<?> work) throws Exception {
        LongAdder bytes = new LongAdder();
        try (var feed = client.connectPubSub(ByteArrayCodec.INSTANCE, testbed.redis.uri())) {
            feed.addListener(new RedisPubSubAdapter<>() {
                @Override
                public void message(byte[] channel, byte[] message) {
                    bytes.add(message.length);
                }
            });
            feed.sync().subscribe(new Layout(Testbed.FILTER).feed().getBytes(UTF_8));
            work.call();
        }
        checkState(bytes.sum() > 0, "The feed was silent.");
        return bytes.sum();
    }

    /** What Redis holds for the subscriber that is furthest behind. */
    private static long largestFeedBuffer(Testbed testbed) {
        return Pattern.compile(" sub=[1-9].* obl=(\\d+) .* omem=(\\d+)")
                .matcher(testbed.redisPrimaries().get(0).commands().clientList())
                .results()
                .mapToLong(client -> Long.parseLong(client.group(1)) + Long.parseLong(client.group(2)))
                .max()
                .orElseThrow();
    }
}
