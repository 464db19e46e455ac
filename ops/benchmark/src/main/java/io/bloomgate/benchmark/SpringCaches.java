package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static io.bloomgate.benchmark.SpringContender.BLOOMGATE;
import static io.bloomgate.benchmark.SpringContender.JETCACHE;
import static io.bloomgate.benchmark.SpringContender.SPRING_DATA_REDIS;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** A Spring Boot application in two processes, which read cached rows and edit them, with each of three caches. */
final class SpringCaches {
    static final int ROWS = 1_000;

    private static final int EDITING_THREADS = 16;
    private static final int THREADS = 16;
    private static final int EDITS = 100;

    /** At the measured rate, the code for edits and misses would take minutes to be compiled. */
    private static final int WARMING_EDITS = 600;

    private static final Duration WARM_UP_TURN = Duration.ofSeconds(1);

    /** One contender's application, in one process. */
    private record Application(PostService service, Versions versions) {
        Workload traffic(int readingThreads, int editsPerSecond) {
            Posts cache = id -> Optional.of(service.find(id));
            Call read = () -> {
                int row = ThreadLocalRandom.current().nextInt(ROWS);
                return versions.readsCurrent(row, cache, Keys.id(row));
            };
            Call edit = () -> {
                int row = ThreadLocalRandom.current().nextInt(ROWS);
                versions.raise(row, service.edit(Keys.id(row)));
                return true;
            };
            return Loops.closed(readingThreads, read).beside(Loops.open(editsPerSecond, EDITING_THREADS, edit));
        }
    }

    private SpringCaches() {}

    static void run(Bench bench) throws Exception {
        List<SpringContender> chosen = Stream.of(SpringContender.values())
                .filter(contender -> bench.options.includes(contender.title))
                .toList();
        try (Testbed testbed = new Testbed(bench.options, bench.smallServers());
                TwoProcesses<Map<SpringContender, Application>> processes = new TwoProcesses<>()) {
            copyRows(testbed.table, SPRING_DATA_REDIS.table);
            copyRows(testbed.table, JETCACHE.table);
            Blog.Site site = new Blog.Site(testbed.servers);
            processes.start(shared -> start(chosen, site, shared));
            warmUp(processes, chosen, bench.options.longestWarmUp().dividedBy(WARM_UP_TURN));
            Comparison comparison = new Comparison(bench, testbed);
            for (SpringContender contender : chosen) {
                comparison.addWarm(
                        contender.title,
                        traffic(processes, contender, THREADS, EDITS),
                        processes.counted(() -> Usage.soFar(testbed, testbed.table)));
            }
            List<Series> all = comparison.measure();
            report(bench.report, all);
            if (all.size() == SpringContender.values().length) {
                String work = "Spring's defaults, beside 100 edits a second";
                bench.report.ratio(work, all.get(0).rate().over(all.get(1).rate()), 8, "Spring Data Redis");
                bench.report.ratio(work, all.get(0).rate().over(all.get(2).rate()), 2, "JetCache's `@Cached`");
            }
        }
    }

    private static Map<SpringContender, Application> start(List<SpringContender> chosen, Blog.Site site, Path shared)
            throws IOException {
        Map<SpringContender, Application> applications = new EnumMap<>(SpringContender.class);
        for (SpringContender contender : chosen) {
            Versions versions = new Versions(shared.resolve(contender + ".versions"), ROWS);
            applications.put(contender, new Application(contender.start(site).getBean(PostService.class), versions));
        }
        return applications;
    }

    /** The numbers are for both processes together. The edits are the tally's background. */
    private static Workload traffic(
            TwoProcesses<Map<SpringContender, Application>> processes,
            SpringContender contender,
            int readingThreads,
            int editsPerSecond) {
        Workload workload = processes.each(applications -> requireNonNull(applications.get(contender))
                .traffic(readingThreads / TwoProcesses.COUNT, editsPerSecond / TwoProcesses.COUNT));
        return contender == BLOOMGATE ? workload.neverWrong(contender.title) : workload;
    }

    private static void copyRows(PostTable table, String copy) {
        table.database()
                .execute(
                        "CREATE TABLE " + copy + " LIKE posts",
                        "INSERT INTO " + copy + " SELECT * FROM posts ORDER BY id LIMIT " + ROWS);
    }

    /**
     * The contenders take equal turns. Sixteen busy threads would starve the JIT compilers of a small machine, so most
     * turns have one reading thread in each process.
     */
    private static void warmUp(
            TwoProcesses<Map<SpringContender, Application>> processes, List<SpringContender> chosen, long baseTurns)
            throws Exception {
        long lightTurns = 4 * baseTurns;
        for (int turn = 0; turn < lightTurns + baseTurns * 3 / 2; turn++) {
            int threads = turn < lightTurns ? TwoProcesses.COUNT : THREADS;
            int edits = turn < lightTurns ? WARMING_EDITS : EDITS;
            for (SpringContender contender : chosen) {
                traffic(processes, contender, threads, edits).run(WARM_UP_TURN);
            }
        }
    }

    private static void report(Report report, List<Series> all) {
        Table table = new Table("", "Reads a second", "Stale reads", "Edits", "An edit's p50, ms", "p99, ms", "Errors");
        for (Series series : all) {
            Tally total = series.total();
            Series edits = series.background();
            table.row(
                    series.name(),
                    series.rate(),
                    "%,d".formatted(total.wrong),
                    edits.total().right,
                    edits.millisAt(50),
                    edits.millisAt(99),
                    total.errors);
            // With no edits, no read could be stale.
            checkState(
                    total.right > 0 && edits.total().right > 0, "%s only failed: %s", series.name(), total.firstError);
        }
        report.table("Spring, in two processes", table);
        report.costs("Spring, in full", all);
    }
}
