package io.bloomgate.benchmark;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import io.bloomgate.benchmark.InProcess.Subject;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link InProcess} under JMH, on one thread. */
final class NearHits {
    private static final int ITERATIONS_PER_FORK = 3;

    private NearHits() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        ListMultimap<Subject, Double> rates = ArrayListMultimap.create();
        // JMH runs a subject's iterations in one go, so it is the forks that take turns.
        for (int round = 0; round < bench.options.rounds(); round += ITERATIONS_PER_FORK) {
            int iterations = Math.min(ITERATIONS_PER_FORK, bench.options.rounds() - round);
            for (Subject subject : Subject.values()) {
                if (round == 0
                        || subject == Subject.NEAR_HIT
                        || subject == Subject.FOLLOWING_HIT
                        || subject == Subject.JETCACHE) {
                    rates.putAll(subject, fork(bench, testbed, subject, iterations));
                }
            }
        }
        Table table = new Table("", "A second", "ns a call");
        Map<Subject, String> names = ImmutableMap.of(
                Subject.NEAR_HIT,
                "Bloomgate, hit in the near cache",
                Subject.FOLLOWING_HIT,
                "the same, of a value that follows a table",
                Subject.JETCACHE,
                "JetCache, local hit, sharing the object",
                Subject.BARE_CAFFEINE,
                "bare Caffeine, which nothing evicts from",
                Subject.LAG_REJECTION,
                "Bloomgate, rejection with tolerateLag");
        names.forEach((subject, name) -> {
            Spread rate = new Spread(rates.get(subject));
            table.row(name, rate, 1e9 / rate.median());
        });
        bench.report.table("In the process, on one thread (JMH)", table);
        Spread ratio = new Spread(rates.get(Subject.NEAR_HIT)).over(new Spread(rates.get(Subject.JETCACHE)));
        bench.report.ratio("near hit of an immutable value", ratio, 4, "JetCache");
    }

    private static List<Double> fork(Bench bench, Testbed testbed, Subject subject, int iterations)
            throws RunnerException {
        TimeValue round = TimeValue.milliseconds(bench.options.round().toMillis());
        RunResult result = new Runner(new OptionsBuilder()
                        .include(InProcess.class.getName())
                        .param("subject", subject.name())
                        .param("redisUrl", testbed.redis.url())
                        .param("keyPrefix", testbed.redis.prefix())
                        .param("rows", String.valueOf(testbed.keys.rows()))
                        .forks(1)
                        .warmupIterations(5)
                        .warmupTime(TimeValue.seconds(1))
                        .measurementIterations(iterations)
                        .measurementTime(round)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle();
        return result.getAggregatedResult().getIterationResults().stream()
                .map(iteration -> iteration.getPrimaryResult().getScore())
                .toList();
    }
}
