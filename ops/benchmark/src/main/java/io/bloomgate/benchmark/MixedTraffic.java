package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;

import io.bloomgate.benchmark.Blog.Contender;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * A {@link Blog} in two processes, with each cache. The peers have a database and a Redis of their own, so the daemon
 * does not even read past their writes.
 */
final class MixedTraffic {
    private static final List<Integer> THREAD_COUNTS = List.of(4, 16, 64, 256, 1024);
    private static final int FRESH_THREADS = 64;

    /** How many times longer the warm-up may take, since two new JVMs compile at once. */
    private static final int COLD_PROCESSES = 12;

    /** Percent of all requests. */
    private static final double WRITES = 1;

    private static final double FEW_WRITES = 0.1;

    private final Bench bench;
    private final Testbed testbed;
    private final Servers ofPeers;
    private final TwoProcesses<Map<Contender, Blog>> processes;

    private MixedTraffic(Bench bench, Testbed testbed, Servers ofPeers, TwoProcesses<Map<Contender, Blog>> processes) {
        this.bench = bench;
        this.testbed = testbed;
        this.ofPeers = ofPeers;
        this.processes = processes;
    }

    static void run(Bench bench) throws Exception {
        List<Contender> chosen = Stream.of(Contender.values())
                .filter(contender -> bench.options.includes(name(contender, WRITES))
                        || bench.options.includes(name(contender, FEW_WRITES)))
                .toList();
        Map<String, String> joined =
                Map.of("bloomgate.filters." + Testbed.FILTER + ".joins", "comments.post_id=posts.id");
        try (Servers ofPeers = seeded(bench, chosen, false);
                Testbed testbed = new Testbed(bench.options, seeded(bench, chosen, true), "", joined);
                TwoProcesses<Map<Contender, Blog>> processes = new TwoProcesses<>()) {
            Blog.Site ours = new Blog.Site(testbed.servers);
            Blog.Site theirs = new Blog.Site(ofPeers);
            int pages = pages(bench);
            processes.start(shared -> Blog.start(chosen, pages, ours, theirs, shared));
            MixedTraffic traffic = new MixedTraffic(bench, testbed, ofPeers, processes);
            for (Contender contender : chosen) {
                // Enough threads to keep the cores busy. More would starve the JIT compilers of a small machine.
                traffic.of(contender, WRITES, contender.isOurs() ? 64 : 4)
                        .warmUp(bench.options.longestWarmUp().multipliedBy(bench.options.quick ? 3 : COLD_PROCESSES));
            }
            traffic.compare("Mixed traffic", WRITES);
            if (!bench.options.quick) {
                traffic.compare("Mixed traffic with few writes", FEW_WRITES);
            }
        }
    }

    private static Servers seeded(Bench bench, List<Contender> chosen, boolean ours) throws Exception {
        Servers servers = bench.smallServers();
        Blog.seed(
                servers.table(),
                pages(bench),
                chosen.stream().filter(contender -> contender.isOurs() == ours).toList());
        return servers;
    }

    /** Each contender has that many, and fills its cache with them first. */
    private static int pages(Bench bench) {
        return (int) Math.min(
                bench.options.quick ? Keys.HOT / 10 : Keys.HOT, bench.options.rows() / Contender.values().length);
    }

    private static String name(Contender contender, double writes) {
        return contender.title + ", " + Figures.of(writes) + " % writes";
    }

    /** The threads are those of both processes together. A wrong answer of Bloomgate ends even a warm-up. */
    private Workload of(Contender contender, double writes, int threads) {
        Workload workload = processes.each(blogs -> {
            Blog blog = requireNonNull(blogs.get(contender));
            return Loops.closed(threads / TwoProcesses.COUNT, () -> blog.request(writes / 100));
        });
        return contender.isOurs() ? workload.neverWrong(contender.title) : workload;
    }

    private void compare(String title, double writes) throws Exception {
        Comparison comparison = new Comparison(bench, testbed);
        Series ours = addAtBestThreads(comparison, Contender.BLOOMGATE, writes);
        List<Series> peers = List.of(
                addAtBestThreads(comparison, Contender.JETCACHE, writes),
                addAtBestThreads(comparison, Contender.REDISSON, writes),
                addAtBestThreads(comparison, Contender.SPRING_DATA_REDIS, writes),
                addAtBestThreads(comparison, Contender.RECIPE, writes),
                addAtBestThreads(comparison, Contender.NO_CACHE, writes));
        List<Integer> freshThreads = writes == WRITES ? List.of(FRESH_THREADS) : List.of();
        Series fresh = add(comparison, Contender.FRESH, writes, freshThreads);
        Series uncached = add(comparison, Contender.NO_CACHE, writes, freshThreads);
        List<Series> all = comparison.measure();
        if (all.isEmpty()) {
            return;
        }
        report(title, all);
        Comparison.requireAnswers(all);
        bench.report.ratio(
                "mixed traffic, " + Figures.of(writes) + " % writes",
                ours.rate().over(Series.bestRate(peers)),
                2,
                "the best peer");
        if (writes == WRITES) {
            bench.report.ratio(
                    "mixed traffic, `fresh()` on 64 threads", fresh.rate().over(uncached.rate()), 1.5, "no cache");
        }
    }

    private Series addAtBestThreads(Comparison comparison, Contender contender, double writes) throws Exception {
        return add(comparison, contender, writes, bench.options.threadCounts(THREAD_COUNTS));
    }

    private Series add(Comparison comparison, Contender contender, double writes, List<Integer> threadCounts)
            throws Exception {
        if (threadCounts.isEmpty() || !bench.options.includes(name(contender, writes))) {
            return new Series(contender.title, List.of());
        }
        int threads = comparison.bestThreads(threadCounts, count -> of(contender, writes, count));
        Callable<Usage> meter = contender.isOurs()
                ? () -> Usage.soFar(testbed, testbed.table)
                : () -> Usage.soFar(ofPeers, ofPeers.table(), testbed.daemonCpuNanos());
        return comparison.addWarm(
                contender.title + ", " + threads + " threads",
                of(contender, writes, threads),
                processes.counted(meter));
    }

    private void report(String title, List<Series> all) {
        Table table = new Table("", "Answers a second", "p99, ms", "Database CPU for each, µs", "Out of date, %");
        for (Series series : all) {
            Tally total = series.total();
            table.row(
                    series.name(),
                    series.rate().median(),
                    series.millisAt(99),
                    series.perOperation(Usage::database) / 1e3,
                    100.0 * total.wrong / total.answers());
        }
        bench.report.table(title, table);
        bench.report.costs(title + ", in full", all);
    }
}
