package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Time and memory at a hundredth, a tenth and all of the rows, with the daemon's heap capped. */
final class Growth {
    private static final double HEAP_PER_FILTER = 2.5;
    private static final long HEAP_BASE = 300L << 20;
    private static final double LINEAR_WITHIN = 1.5;

    private record Size(
            long rows, double build, double rebuild, double filter, double heap, double resident, double redis) {
        void addTo(Table table, String name, double factor) {
            table.row(
                    name,
                    build * factor,
                    rebuild * factor,
                    Figures.mebibytes(filter * factor),
                    Figures.mebibytes((heap - HEAP_BASE) * factor + HEAP_BASE),
                    factor == 1 ? Figures.mebibytes(resident) : "",
                    Figures.mebibytes(redis * factor));
        }
    }

    private Growth() {}

    static void run(Bench bench) throws Exception {
        Table table = new Table(
                "Rows",
                "First build, s",
                "Rebuild beside a reader, s",
                "Filter, MiB",
                "Heap cap, MiB",
                "Daemon's peak resident, MiB",
                "Redis, MiB");
        List<Size> sizes = new ArrayList<>();
        for (int divisor : List.of(100, 10, 1)) {
            Size size = measure(bench, bench.options.rowsDividedBy(divisor));
            size.addTo(table, "%,d".formatted(size.rows), 1);
            sizes.add(size);
        }
        Size tenth = sizes.get(1);
        Size all = sizes.get(2);
        all.addTo(table, "a billion (an estimate)", 1e9 / all.rows);
        bench.report.table("Growth", table);
        double moreRows = (double) all.rows / tenth.rows;
        judgeLinear(bench.report, "time", all.rebuild / tenth.rebuild / moreRows);
        judgeLinear(bench.report, "Redis memory", all.redis / tenth.redis / moreRows);
    }

    private static void judgeLinear(Report report, String what, double factor) {
        report.limit(
                what + " per row, at ten times the rows",
                "at most " + LINEAR_WITHIN + " ×",
                Figures.of(factor) + " ×",
                factor <= LINEAR_WITHIN);
    }

    private static Size measure(Bench bench, long rows) throws Exception {
        double expectedBytes =
                1.5 * rows * -Math.log(Testbed.FALSE_POSITIVE_RATE) / Math.pow(Math.log(2), 2) / Byte.SIZE;
        long heap = (long) (HEAP_PER_FILTER * expectedBytes) + HEAP_BASE;
        try (Testbed testbed =
                new Testbed(bench.options, new ThrowawayServers(rows), "-Xmx" + (heap >> 20) + "m", Map.of())) {
            JsonNode built = testbed.status();
            checkState(built.at("/lastRebuild/rows").asLong() == rows, "Wrong: %s", built);
            double redis = testbed.redisInfo("used_memory");
            Switchover switchover = Switchover.run(testbed);
            String where = "%,d rows".formatted(rows);
            switchover.judge(bench.report, where);
            double filter = built.path("bytes").asDouble();
            // The daemon exits when it runs out of memory.
            bench.report.limit(
                    "the daemon's heap, " + where,
                    "2.5 × the filter + 300 MiB",
                    "rebuilt in " + Figures.mebibytes((double) heap) + " MiB",
                    testbed.daemon.isReady() && heap <= HEAP_PER_FILTER * filter + HEAP_BASE);
            double build = built.at("/lastRebuild/millis").asDouble() / 1e3;
            return new Size(
                    rows, build, switchover.seconds(), filter, (double) heap, peakResidentBytes(testbed), redis);
        }
    }

    /** Only Linux tells. */
    private static double peakResidentBytes(Testbed testbed) throws IOException {
        Path status = Path.of("/proc", String.valueOf(testbed.daemon.process().pid()), "status");
        Matcher peak =
                Pattern.compile("VmHWM:\\s*(\\d+) kB").matcher(Files.exists(status) ? Files.readString(status) : "");
        return peak.find() ? Double.parseDouble(peak.group(1)) * 1024 : Double.NaN;
    }
}
