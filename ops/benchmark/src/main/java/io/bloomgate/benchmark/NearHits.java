package io.bloomgate.benchmark;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.bloomgate.benchmark.InProcess.Subject;
import java.util.List;
import java.util.function.Function;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link InProcess} under JMH, on one thread. */
final class NearHits {
    private static final int WARM_UPS = 4;

    private NearHits() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        ListMultimap<Subject, Double> rates = ArrayListMultimap.create();
        Table table = new Table("", "A second", "ns a call");
        for (Subject subject : Subject.values()) {
            if (bench.options.includes(subject.title)) {
                rates.putAll(
                        subject,
                        StolenTime.undisturbed(
                                subject.title, bench.options.publish, () -> fork(bench, testbed, subject)));
                Spread rate = new Spread(rates.get(subject));
                table.row(subject.title, rate, 1e9 / rate.median());
            }
        }
        bench.report.table("In the process, on one thread (JMH)", table);
        Function<Subject, Spread> rate = subject -> new Spread(rates.get(subject));
        bench.report.ratio(
                "near hit of a record", rate.apply(Subject.RECORD).over(rate.apply(Subject.JETCACHE)), 4, "JetCache");
        Spread holdingBytes = rate.apply(Subject.JETCACHE_KRYO).orHigher(rate.apply(Subject.JETCACHE_JSON));
        bench.report.ratio(
                "near hit of an entity with a collection",
                rate.apply(Subject.ENTITY).over(holdingBytes),
                2,
                "JetCache holding bytes");
    }

    private static List<Double> fork(Bench bench, Testbed testbed, Subject subject) throws RunnerException {
        TimeValue round = TimeValue.milliseconds(bench.options.round().toMillis());
        RunResult result = new Runner(new OptionsBuilder()
                        .include(InProcess.class.getName())
                        .param("subject", subject.name())
                        .param("redisUrl", testbed.redis.url())
                        .param("keyPrefix", testbed.redis.prefix())
                        .param("rows", String.valueOf(testbed.keys.rows()))
                        .forks(1)
                        .warmupIterations(WARM_UPS)
                        .warmupTime(TimeValue.milliseconds(
                                bench.options.longestWarmUp().toMillis() / WARM_UPS))
                        .measurementIterations(bench.options.rounds())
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
