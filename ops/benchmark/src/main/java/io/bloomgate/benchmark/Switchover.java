package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import io.bloomgate.format.Script;
import io.bloomgate.testkit.RedisServer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Future;

/** A forced rebuild while a reader asks for present and absent keys, with Redis's slow log on. */
record Switchover(double seconds, Tally reads, double slowestMillis, String slowestCommand) {
    private static final int READS = 250;
    private static final Duration WARM_UP = Duration.ofSeconds(3);
    private static final int LOGGED_FROM_MICROS = 200;
    /** Half of the time that a reader waits for a fence. */
    private static final int LONGEST_MILLIS = 50;

    static Switchover run(Testbed testbed) throws Exception {
        Tally reads = new Tally();
        Future<Duration> rebuild;
        try (Gated reader = new Gated(testbed)) {
            Posts cache = reader.cache("switch", testbed.table::load)::get;
            Workload reading = Loops.open(
                    READS,
                    () -> cache.finds(testbed.keys.present())
                            && cache.get(testbed.keys.absent()).isEmpty());
            checkState(reading.run(WARM_UP).wrong == 0, "An answer was wrong before the rebuild.");
            for (RedisServer server : testbed.redisPrimaries()) {
                server.commands().configSet("slowlog-log-slower-than", String.valueOf(LOGGED_FROM_MICROS));
                server.commands().configSet("slowlog-max-len", "100000");
                server.commands().slowlogReset();
            }
            rebuild = Loops.THREADS.submit(() -> {
                Stopwatch time = Stopwatch.createStarted();
                testbed.rebuild();
                return time.elapsed();
            });
            // One more second after the switch, in which the mirror is fetched again.
            for (boolean last = false; !last; ) {
                last = rebuild.isDone();
                reads.add(reading.run(Duration.ofSeconds(1)));
            }
        }
        checkState(reads.wrong == 0 && reads.right > 0, "%s answers were wrong, %s right.", reads.wrong, reads.right);
        // An entry is its id, its time, its microseconds, and the command's words.
        List<?> slowest = testbed.redisPrimaries().stream()
                .flatMap(server -> server.commands().slowlogGet(-1).stream())
                .<List<?>>map(entry -> (List<?>) entry)
                .max(Comparator.comparing(entry -> (Long) entry.get(2)))
                .orElse(List.of(0, 0, (long) LOGGED_FROM_MICROS, List.of("none reached this")));
        return new Switchover(
                rebuild.get().toMillis() / 1e3, reads, (Long) slowest.get(2) / 1e3, nameOf((List<?>) slowest.get(3)));
    }

    private static String nameOf(List<?> words) {
        for (Script script : Script.values()) {
            if (words.contains(script.sha())) {
                return "script " + script.name().toLowerCase(Locale.ROOT);
            }
        }
        return words.get(0).toString();
    }

    void judge(Report report, String where) {
        report.limit(
                "the slowest Redis command in a switch, " + where,
                "under " + LONGEST_MILLIS + " ms",
                Figures.of(slowestMillis) + " ms (" + slowestCommand + ")",
                slowestMillis < LONGEST_MILLIS);
        report.note("Of %,d pairs of reads through that switch, none was wrong and %,d failed; p99 was %s ms."
                .formatted(
                        reads.right + reads.errors,
                        reads.errors,
                        Figures.of(reads.latencyNanos.getValueAtPercentile(99) / 1e6)));
        report.firstError("those reads", reads);
    }
}
