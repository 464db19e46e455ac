package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

/** Keys whose values are in Redis, read with no local cache. */
final class RedisHits {
    private RedisHits() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        try (Gated reader = new Gated(testbed.redis.gate().nearCacheBytes(0).connect());
                CacheAside aside = new CacheAside(testbed.redis)) {
            Posts query = testbed.table::load;
            Comparison comparison = new Comparison(bench, testbed);
            Series ours =
                    comparison.addAtBestThreads("Bloomgate", testbed.keys.hitsOf(reader.cache("hit", query)::get));
            Series bare = comparison.addAtBestThreads(
                    "a bare GET (cache-aside)", testbed.keys.hitsOf(aside.cache("hit", query)));
            comparison.addAtBestThreads("a query by primary key", () -> query.finds(testbed.keys.hot()));
            comparison.warmUpAgain();
            comparison.run("Hit in Redis");
            checkState(!(ours.perOperation(Usage::statements) > 0.01), "Too many calls were not hits.");
            bench.report.ratio("hit in Redis", ours.rate().over(bare.rate()), "a bare GET");
        }
    }
}
