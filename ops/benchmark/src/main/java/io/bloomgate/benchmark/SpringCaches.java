package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static io.bloomgate.benchmark.SpringContender.BLOOMGATE;
import static io.bloomgate.benchmark.SpringContender.JETCACHE;
import static io.bloomgate.benchmark.SpringContender.SPRING_DATA_REDIS;

import java.time.Duration;
import java.util.List;

/** A Spring Boot application in two processes, which read cached rows and edit them, with each of three caches. */
final class SpringCaches {
    private static final int THREADS = 16;
    private static final int EDITS = 100;

    /** At the measured rate, the code for edits and misses would take minutes to be compiled. */
    private static final int WARMING_EDITS = 600;

    private static final int TIMES_SPRING_DATA_REDIS = 8;

    private static final Duration WARM_UP_TURN = Duration.ofSeconds(1);
    private static final int LIGHT_TURNS = 16;
    private static final int FULL_TURNS = 6;

    private SpringCaches() {}

    static void run(Bench bench) throws Exception {
        try (Testbed testbed = new Testbed(bench.options, bench.newServers())) {
            copyRows(testbed.table, SPRING_DATA_REDIS.table);
            copyRows(testbed.table, JETCACHE.table);
            try (SpringInstances instances = new SpringInstances(testbed)) {
                Tally ours = warmUp(instances);
                Comparison comparison = new Comparison(bench, testbed);
                for (SpringContender contender : SpringContender.values()) {
                    comparison.addWarm(contender.title, instances.traffic(contender, THREADS, EDITS));
                }
                List<Series> all = comparison.measure();
                report(bench.report, all);
                ours.add(all.get(0).total());
                judge(bench.report, reads(all.get(0)).over(reads(all.get(1))), ours);
            }
        }
    }

    private static void judge(Report report, Spread timesSpringDataRedis, Tally ours) {
        report.limit(
                "Spring, reads a second",
                TIMES_SPRING_DATA_REDIS + " × Spring Data Redis",
                timesSpringDataRedis.toString(),
                timesSpringDataRedis.median() >= TIMES_SPRING_DATA_REDIS);
        report.limit(
                "Spring, stale reads, with the warm-up's",
                "0",
                "%,d of %,d".formatted(ours.wrong, ours.right + ours.wrong),
                ours.wrong == 0);
        checkState(ours.wrong == 0, "Bloomgate gave %s stale answers.", ours.wrong);
    }

    private static void copyRows(PostTable table, String copy) {
        table.database()
                .execute(
                        "CREATE TABLE " + copy + " LIKE posts",
                        "INSERT INTO " + copy + " SELECT * FROM posts ORDER BY id LIMIT " + CheckedRows.COUNT);
    }

    /**
     * The contenders take equal turns. Sixteen busy threads would starve the JIT compilers of a small machine, so most
     * turns have one reading thread in each process. Returns Bloomgate's tally.
     */
    private static Tally warmUp(SpringInstances instances) throws Exception {
        Tally ours = new Tally();
        for (int turn = 0; turn < LIGHT_TURNS + FULL_TURNS; turn++) {
            int threads = turn < LIGHT_TURNS ? SpringInstances.COUNT : THREADS;
            int edits = turn < LIGHT_TURNS ? WARMING_EDITS : EDITS;
            for (SpringContender contender : SpringContender.values()) {
                Tally tally = instances.traffic(contender, threads, edits).run(WARM_UP_TURN);
                if (contender == BLOOMGATE) {
                    ours.add(tally);
                }
            }
        }
        return ours;
    }

    /** A second, stale or not. */
    private static Spread reads(Series series) {
        return series.each(round -> round.tally().perSecond((double) (round.tally().right + round.tally().wrong)));
    }

    private static void report(Report report, List<Series> all) {
        Table table = new Table("", "Reads a second", "Stale reads", "Edits", "An edit's p50, ms", "p99, ms", "Errors");
        Table servers =
                new Table("", "% of a core: Redis", "database", "daemon", "Commands a second", "Statements a second");
        for (Series series : all) {
            Tally total = series.total();
            Series edits = series.background();
            table.row(
                    series.name(),
                    reads(series),
                    "%,d".formatted(total.wrong),
                    edits.total().right,
                    edits.millisAt(50),
                    edits.millisAt(99),
                    total.errors);
            servers.row(
                    series.name(),
                    series.percentOfCore(Usage::redis).median(),
                    series.percentOfCore(Usage::database).median(),
                    series.percentOfCore(Usage::daemon).median(),
                    series.perSecond(Usage::commands).median(),
                    series.perSecond(Usage::statements).median());
            report.firstError(series.name(), total);
            // With no edits, no read could be stale.
            checkState(
                    total.right > 0 && edits.total().right > 0, "%s only failed: %s", series.name(), total.firstError);
        }
        report.table("Spring, in two processes", table);
        report.table("What that costs the servers", servers);
    }
}
