package io.bloomgate.benchmark;

import io.bloomgate.sdk.GatedCache;

/** What a steady flood of absent keys costs the database, with the gate and without. */
final class DatabaseShield {
    static final int FLOOD = 5_000;

    private DatabaseShield() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        try (Gated reader = new Gated(testbed);
                CacheAside aside = new CacheAside(testbed.redis)) {
            GatedCache<Long, Post> cache = reader.cache("shield", testbed.table::load);
            Comparison comparison = new Comparison(bench, testbed);
            Series gated = comparison.add("Bloomgate", flood(testbed, cache::get));
            Series ungated =
                    comparison.add("no gate (cache-aside)", flood(testbed, aside.cache("shield", testbed.table::load)));
            comparison.run("5,000 absent keys a second");

            Spread with = gated.percentOfCore(usage -> Math.max(Usage.TICK_NANOS, usage.database()));
            Spread without = ungated.percentOfCore(Usage::database);
            // For each answer, so that a side which cannot keep up the rate gains nothing by it.
            Spread saving = without.over(ungated.rate()).over(with.over(gated.rate()));
            bench.report.ratio("database CPU in the flood", saving, "no gate");
        }
    }

    /** Rounds are twice as long, since the gated database uses only a few ticks of the processor's clock a second. */
    private static Workload flood(Testbed testbed, Posts cache) {
        return length -> Loops.open(FLOOD, testbed.keys.absentFrom(cache)).run(length.multipliedBy(2));
    }
}
