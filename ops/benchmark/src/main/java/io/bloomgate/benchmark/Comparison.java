package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Functions;
import com.google.common.collect.Lists;
import com.google.common.collect.Ordering;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;

/** Contenders that are warmed up, and then take turns. Every second round goes in reverse order. */
final class Comparison {
    private static final List<Integer> THREAD_COUNTS = List.of(4, 16, 64, 256);

    private record Contender(Series series, Workload workload, Callable<Usage> meter) {}

    private final Bench bench;
    private final Testbed testbed;
    private final List<Contender> contenders = new ArrayList<>();

    Comparison(Bench bench, Testbed testbed) {
        this.bench = bench;
        this.testbed = testbed;
    }

    /** Warms the workload up. A wrong answer fails the scenario. The series is filled when the comparison runs. */
    Series add(String name, Workload workload) throws Exception {
        return addOn(testbed, name, workload);
    }

    /** The same, on other servers than the rest. */
    Series addOn(Testbed own, String name, Workload workload) throws Exception {
        if (!bench.options.includes(name)) {
            return new Series(name, List.of());
        }
        warmUpRight(name, workload);
        return addWarm(name, workload.neverWrong(name), () -> Usage.soFar(own, own.table));
    }

    /** For a workload that the caller has warmed up. The meter reads what its processes have used so far. */
    Series addWarm(String name, Workload workload, Callable<Usage> meter) {
        Series series = new Series(name, new ArrayList<>());
        contenders.add(new Contender(series, workload, meter));
        return series;
    }

    /** For a job that takes as long as it takes. It is done once to warm up. */
    Series addJob(String name, PostTable table, Callable<Tally> job) throws Exception {
        if (!bench.options.includes(name)) {
            return new Series(name, List.of());
        }
        job.call();
        return addWarm(name, length -> job.call(), () -> Usage.soFar(testbed, table));
    }

    /** A closed loop, on as many threads as did best in a short trial. */
    Series addAtBestThreads(String name, Call call) throws Exception {
        if (!bench.options.includes(name)) {
            return new Series(name, List.of());
        }
        warmUpRight(name, Loops.closed(16, call));
        int best = bestThreads(bench.options.threadCounts(THREAD_COUNTS), threads -> Loops.closed(threads, call));
        return addWarm(
                name + ", " + best + " threads",
                Loops.closed(best, call).neverWrong(name),
                () -> Usage.soFar(testbed, testbed.table));
    }

    /** Tries each count. The best two are then tried again, so that one slow moment does not decide. */
    int bestThreads(List<Integer> counts, IntFunction<Workload> onThreads) throws Exception {
        Map<Integer, Double> rates = new HashMap<>();
        List<Integer> left = counts;
        while (left.size() > 1) {
            for (int threads : left) {
                Tally trial = onThreads.apply(threads).run(bench.options.round().dividedBy(3));
                rates.merge(threads, trial.perSecond((double) trial.answers()), Math::max);
            }
            left = Ordering.natural().onResultOf(Functions.forMap(rates)).greatestOf(left, left.size() > 2 ? 2 : 1);
        }
        return left.get(0);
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

    /** Runs the rounds and reports them. */
    void run(String title) throws Exception {
        List<Series> all = measure();
        bench.report.costs(title, all);
        requireAnswers(all);
    }

    /** Runs the rounds, for a scenario that has a table of its own. */
    List<Series> measure() throws Exception {
        return measure(bench.options.rounds());
    }

    List<Series> measure(int rounds) throws Exception {
        for (int round = 0; round < rounds; round++) {
            for (Contender contender : round % 2 == 0 ? contenders : Lists.reverse(contenders)) {
                contender
                        .series
                        .rounds()
                        .add(StolenTime.undisturbed(
                                contender.series.name(), bench.options.publish, () -> round(contender)));
            }
        }
        for (Contender contender : contenders) {
            if (contender.series.total().wasCompiling()) {
                System.out.println(
                        "The JIT compiler was still busy, so try a longer --warm-up: " + contender.series.name());
            }
        }
        return contenders.stream().map(Contender::series).toList();
    }

    private Series.Round round(Contender contender) throws Exception {
        Usage before = contender.meter.call();
        Tally tally = contender.workload.runWatchingCompiler(bench.options.round());
        return new Series.Round(tally, contender.meter.call().since(before));
    }

    static void requireAnswers(List<Series> all) {
        for (Series series : all) {
            Tally total = series.total();
            checkState(total.right > 0, "%s only failed: %s", series.name(), total.firstError);
        }
    }

    private void warmUpRight(String name, Workload workload) throws Exception {
        workload.neverWrong(name).warmUp(bench.options.longestWarmUp());
    }
}
