package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;

/** Contenders that are warmed up, and then take turns. Every second round goes in reverse order. */
final class Comparison {
    private static final List<Integer> THREAD_COUNTS = List.of(4, 16, 64, 256);

    private static final int MOST_REPEATS = 3;

    private record Contender(Series series, Workload workload, Testbed testbed, PostTable table) {}

    private final Bench bench;
    private final Testbed testbed;
    private final List<Contender> contenders = new ArrayList<>();

    Comparison(Bench bench, Testbed testbed) {
        this.bench = bench;
        this.testbed = testbed;
    }

    /** Warms the workload up. The series is filled when the comparison runs. */
    Series add(String name, Workload workload) throws Exception {
        return addOn(testbed, name, workload);
    }

    /** The same, on other servers than the rest. */
    Series addOn(Testbed own, String name, Workload workload) throws Exception {
        warmUpRight(name, workload);
        return enter(name, workload, own, own.table);
    }

    /** For a comparison of how many answers are wrong. */
    void addAllowingWrong(String name, Workload workload) throws Exception {
        warmUp(workload);
        enter(name, workload, testbed, testbed.table);
    }

    /** For a workload in other processes, which the caller has warmed up. Its answers may be wrong. */
    void addWarm(String name, Workload workload) {
        enter(name, workload, testbed, testbed.table);
    }

    /** For a job that takes as long as it takes. It is done once to warm up. */
    Series addJob(String name, PostTable table, Callable<Tally> job) throws Exception {
        job.call();
        return enter(name, length -> job.call(), testbed, table);
    }

    /** A closed loop, on as many threads as did best in a short trial. */
    Series addAtBestThreads(String name, Call call) throws Exception {
        warmUpRight(name, Loops.closed(16, call));
        NavigableMap<Double, Integer> threadsByRate = new TreeMap<>();
        for (int threads : THREAD_COUNTS) {
            Tally trial = Loops.closed(threads, call).run(bench.options.round().dividedBy(THREAD_COUNTS.size()));
            threadsByRate.put(trial.perSecond((double) trial.right), threads);
        }
        int best = threadsByRate.lastEntry().getValue();
        return enter(name + ", " + best + " threads", Loops.closed(best, call), testbed, testbed.table);
    }

    /** For a contest so close that a short trial could decide it. */
    List<Series> addAtEachThreadCount(String name, Call call) throws Exception {
        List<Series> all = new ArrayList<>();
        for (int threads : THREAD_COUNTS.subList(1, THREAD_COUNTS.size())) {
            all.add(add(name + ", " + threads + " threads", Loops.closed(threads, call)));
        }
        return all;
    }

    /**
     * Contenders share code, such as Lettuce's and the codec's. So each one's warm-up undoes some of what was compiled
     * for those before it, and compiling that again would take a core from their first round.
     */
    void warmUpAgain() throws Exception {
        for (Contender contender : contenders) {
            warmUpRight(contender.series.name(), contender.workload);
        }
    }

    /** Runs the rounds and reports them. Fails if any answer was wrong. */
    void run(String title) throws Exception {
        List<Series> all = measure();
        bench.report.costs(title, all);
        requireRight(all);
    }

    /** Runs the rounds, for a scenario that has a table of its own. */
    List<Series> measure() throws Exception {
        return measure(bench.options.rounds(), MOST_REPEATS);
    }

    /** Runs each round once, for a scenario that counts something of its own meanwhile. */
    List<Series> measure(int rounds) throws Exception {
        return measure(rounds, 0);
    }

    private List<Series> measure(int rounds, int mostRepeats) throws Exception {
        for (int round = 0; round < rounds; round++) {
            for (Contender contender : round % 2 == 0 ? contenders : Lists.reverse(contenders)) {
                contender.series.rounds().add(undisturbedRound(contender, mostRepeats));
            }
        }
        return contenders.stream().map(Contender::series).toList();
    }

    /**
     * A round during which the machine's host took its cores is run again, unless that would hide a wrong answer or an
     * error.
     */
    private Series.Round undisturbedRound(Contender contender, int repeatsLeft) throws Exception {
        StolenTime stolenBefore = StolenTime.soFar();
        Usage before = Usage.soFar(contender.testbed, contender.table);
        Tally tally = contender.workload.run(bench.options.round());
        Usage used = Usage.soFar(contender.testbed, contender.table).since(before);
        if (repeatsLeft > 0
                && tally.wrong + tally.errors == 0
                && StolenTime.soFar().spoilsRoundSince(stolenBefore)) {
            System.out.println("The host took the cores, so a round is repeated: " + contender.series.name());
            return undisturbedRound(contender, repeatsLeft - 1);
        }
        return new Series.Round(tally, used);
    }

    static void requireRight(List<Series> all) {
        for (Series series : all) {
            Tally total = series.total();
            checkState(total.wrong == 0, "%s gave %s wrong answers.", series.name(), total.wrong);
            checkState(total.right > 0, "%s only failed: %s", series.name(), total.firstError);
        }
    }

    private void warmUpRight(String name, Workload workload) throws Exception {
        checkState(warmUp(workload) == 0, "%s gave wrong answers while it warmed up.", name);
    }

    /**
     * Goes on until the JIT compiler has all but stopped, since some contenders have far more code than others. Returns
     * the number of wrong answers.
     */
    private long warmUp(Workload workload) throws Exception {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        Duration slice = bench.options.round().dividedBy(2);
        Stopwatch time = Stopwatch.createStarted();
        int quietSlices = 0;
        long wrong = 0;
        while (quietSlices < 2 && time.elapsed().compareTo(bench.options.longestWarmUp()) < 0) {
            long before = compiler.getTotalCompilationTime();
            wrong += workload.run(slice).wrong;
            quietSlices = compiler.getTotalCompilationTime() - before < slice.toMillis() / 5 ? quietSlices + 1 : 0;
        }
        return wrong;
    }

    private Series enter(String name, Workload workload, Testbed on, PostTable table) {
        Series series = new Series(name, new ArrayList<>());
        contenders.add(new Contender(series, workload, on, table));
        return series;
    }
}
