package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.sdk.GatedCache;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Keys whose values are in Redis, read with no local cache; and fresh hits in the near cache. */
final class RedisHits {
    private RedisHits() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        LongAdder loads = new LongAdder();
        Posts loader = id -> {
            loads.increment();
            return testbed.table.load(id);
        };
        try (Gated reader = new Gated(testbed.redis.gate().nearCacheBytes(0).connect());
                Gated withNearCache = new Gated(testbed);
                CacheAside aside = new CacheAside(testbed.redis)) {
            Call recipe = hits(testbed.keys, testbed.recipe().cache("hit", loader));
            Call bareGet = hits(testbed.keys, aside.cache("hit", loader));
            Call gated = hits(testbed.keys, reader.cache("hit", loader)::get);
            GatedCache<Long, Post> near = withNearCache.cache("hit-fresh", loader);
            testbed.keys.preload(near::get);
            GatedCache<Long, Post> fresh = near.fresh();

            loads.reset();

            Comparison comparison = new Comparison(bench, testbed);
            List<Series> ours = comparison.addAtEachThreadCount("Bloomgate", gated);
            List<Series> bare = comparison.addAtEachThreadCount("a bare GET (cache-aside)", bareGet);
            comparison.addAtBestThreads("the recipe", recipe);
            Series freshHits = comparison.add(
                    "Bloomgate, fresh, getAsync, near cache on",
                    Loops.async(() -> fresh.getAsync(testbed.keys.hot()), true));
            Posts database = testbed.table::load;
            Series queries =
                    comparison.addAtBestThreads("a query by primary key", () -> database.finds(testbed.keys.hot()));
            comparison.warmUpAgain();
            // While the compiler has a core, a fence can be late enough that fresh reads load.
            bench.report.note("%,d calls of the warm-up were not hits.".formatted(loads.sumThenReset()));
            comparison.run("Hit in Redis");
            checkState(loads.sum() == 0, "%s calls were not hits.", loads.sum());
            bench.report.ratio("hit in Redis", Series.bestRate(ours).over(Series.bestRate(bare)), 0.9, "a bare GET");
            bench.report.ratio("fresh hits, getAsync", freshHits.rate().over(Series.bestRate(bare)), 3, "a bare GET");
            bench.report.ratio(
                    "fresh hits, getAsync", freshHits.rate().over(queries.rate()), 20, "a query by primary key");
        }
    }

    static Call hits(Keys keys, Posts cache) throws Exception {
        keys.preload(cache);
        return () -> cache.finds(keys.hot());
    }
}
