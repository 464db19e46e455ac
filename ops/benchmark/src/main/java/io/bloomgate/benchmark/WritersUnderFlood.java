package io.bloomgate.benchmark;

import io.bloomgate.sdk.GatedCache;
import java.time.Duration;
import org.awaitility.Awaitility;

/** Single-row updates of the watched table, as fast as they go, with and without a flood of absent keys. */
final class WritersUnderFlood {
    private static final int WRITERS = 8;

    private WritersUnderFlood() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        try (Gated reader = new Gated(testbed);
                CacheAside aside = new CacheAside(testbed.redis)) {
            GatedCache<Long, Post> cache = reader.cache("writers", testbed.table::load);
            Workload updates = Loops.closed(WRITERS, testbed.table::updateAnyRow);
            Comparison comparison = new Comparison(bench, testbed);
            Series alone = comparison.add("no flood", caughtUp(testbed, cache, updates));
            Series gated = comparison.add(
                    "a flood through Bloomgate", caughtUp(testbed, cache, updates.beside(flood(testbed, cache::get))));
            Series ungated = comparison.add(
                    "a flood with no gate",
                    caughtUp(
                            testbed,
                            cache,
                            updates.beside(flood(testbed, aside.cache("writers", testbed.table::load)))));
            comparison.run("Eight writers, beside 5,000 absent keys a second; errors include the flood's");
            bench.report.ratio(
                    "daemon's and Redis's CPU for an update",
                    alone.each(round -> round.usage().database()
                            / (round.usage().daemon() + round.usage().redis())),
                    3,
                    "the database's");
            double refused = 100 * gated.total().perSecond((double) gated.total().errors) / DatabaseShield.FLOOD;
            bench.report.limit(
                    "a flood's refusals beside those writers, %", "under 0.1", Figures.of(refused), refused < 0.1);
            bench.report.note("The writers keep %s %% of their throughput with the gate, and %s %% without."
                    .formatted(
                            gated.rate().over(alone.rate()).times(100),
                            ungated.rate().over(alone.rate()).times(100)));
        }
    }

    /** A denial needs a fence, so after one the daemon has no work left for the next round. */
    private static Workload caughtUp(Testbed testbed, GatedCache<Long, Post> cache, Workload workload) {
        return length -> {
            Tally tally = workload.run(length);
            Awaitility.await("the daemon has caught up")
                    .atMost(Duration.ofMinutes(1))
                    .pollDelay(Duration.ZERO)
                    .until(() -> !cache.mightExist(testbed.keys.absent()));
            return tally;
        };
    }

    private static Workload flood(Testbed testbed, Posts cache) {
        return Loops.open(DatabaseShield.FLOOD, testbed.keys.absentFrom(cache));
    }
}
