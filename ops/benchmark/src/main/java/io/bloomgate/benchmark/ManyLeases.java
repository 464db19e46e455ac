package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ImmutableMap;
import com.google.common.io.Closer;
import io.bloomgate.sdk.Bloomgate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** What many readers' leases cost Redis: with no traffic, and beside writes that are announced or not. */
final class ManyLeases {
    private static final int WRITERS = 4;
    private static final int WRITES = 1_000;
    private static final String ANNOUNCED = "writes, announced";

    private ManyLeases() {}

    static void measure(Bench bench, Testbed testbed, int count) throws Exception {
        try (Readers readers = new Readers(testbed, count, Posts.COMPUTED);
                Closer closer = Closer.create()) {
            List<Bloomgate> writers = new ArrayList<>();
            while (writers.size() < WRITERS) {
                Bloomgate writer = testbed.redis.gate().connect();
                closer.register(writer::close);
                writers.add(writer);
            }
            readers.awaitLeases();
            Recorder announcementNanos = new Recorder(2);
            Call announcedWrite = () -> {
                boolean written = testbed.table.updateAnyRow();
                long before = System.nanoTime();
                writers.get(ThreadLocalRandom.current().nextInt(WRITERS)).announceWrite();
                announcementNanos.recordValue(System.nanoTime() - before);
                return written;
            };

            Map<String, Workload> workloads = ImmutableMap.of(
                    "idle",
                    ManyLeases::idle,
                    "writes, unannounced",
                    Loops.open(WRITES, testbed.table::updateAnyRow),
                    ANNOUNCED,
                    Loops.open(WRITES, announcedWrite));
            Map<String, Long> fewestLeases = new HashMap<>();
            Comparison comparison = new Comparison(bench, testbed);
            for (Map.Entry<String, Workload> workload : workloads.entrySet()) {
                comparison.add(workload.getKey(), length -> {
                    Tally tally = workload.getValue().run(length);
                    fewestLeases.merge(workload.getKey(), readers.leases(), Math::min);
                    return tally;
                });
            }
            fewestLeases.clear();
            announcementNanos.reset();
            List<Series> all = comparison.measure(bench.options.rounds());
            report(bench.report, all, fewestLeases, announcementNanos.getIntervalHistogram());
            Comparison.requireRight(all.subList(1, all.size()));
        }
    }

    private static Tally idle(Duration length) throws InterruptedException {
        Stopwatch time = Stopwatch.createStarted();
        Thread.sleep(length.toMillis());
        return Tally.of(0, time);
    }

    private static void report(
            Report report, List<Series> all, Map<String, Long> fewestLeases, Histogram announcementNanos) {
        Table table = new Table(
                "",
                "Writes a second",
                "Fewest leases",
                "Redis: % of a core",
                "commands a second",
                "kB sent a second",
                "Daemon: % of a core",
                "An announcement's p50, ms",
                "p99, ms",
                "Errors");
        for (Series series : all) {
            boolean announces = series.name().equals(ANNOUNCED);
            table.row(
                    series.name(),
                    series.rate().median(),
                    requireNonNull(fewestLeases.get(series.name())),
                    series.percentOfCore(Usage::redis),
                    series.perSecond(Usage::commands).median(),
                    series.perSecond(Usage::redisBytesSent).median() / 1e3,
                    series.percentOfCore(Usage::daemon).median(),
                    announces ? Figures.of(announcementNanos.getValueAtPercentile(50) / 1e6) : "",
                    announces ? Figures.of(announcementNanos.getValueAtPercentile(99) / 1e6) : "",
                    series.total().errors);
            report.firstError(series.name(), series.total());
        }
        report.table("A hundred leases", table);
    }
}
