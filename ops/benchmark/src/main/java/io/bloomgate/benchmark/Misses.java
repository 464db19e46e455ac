package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import java.util.concurrent.atomic.AtomicLong;

/** Rows that exist and are not cached: each call asks for one that its cache has never seen. */
final class Misses {
    private static final int KEYS_PER_CLAIM = 32;

    private Misses() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        Recipe recipe = testbed.recipe();
        String cache = "miss";
        String work = "miss with a query";
        Posts loader = testbed.table::load;
        try (Gated reader = new Gated(testbed);
                TwoLevelJetCache jetCache = new TwoLevelJetCache(testbed.redis);
                CacheAside aside = new CacheAside(testbed.redis)) {
            Comparison comparison = new Comparison(bench, testbed);
            Series ours =
                    comparison.addAtBestThreads("Bloomgate", unseen(testbed.keys, reader.cache(cache, loader)::get));
            comparison.addAtBestThreads("the recipe", unseen(testbed.keys, recipe.cache(cache, loader)));
            comparison.addAtBestThreads("JetCache", unseen(testbed.keys, jetCache.cache(cache, loader)));
            Series plain = comparison.addAtBestThreads("cache-aside", unseen(testbed.keys, aside.cache(cache, loader)));
            comparison.warmUpAgain();
            comparison.run("A " + work);
            bench.report.ratio(work, ours.rate().over(plain.rate()), 0.75, "cache-aside with no lock");
        }
    }

    /** Threads claim keys a few at a time, so that they seldom meet at the counter. */
    private static Call unseen(Keys keys, Posts cache) {
        AtomicLong claimed = new AtomicLong();
        ThreadLocal<long[]> cursor = ThreadLocal.withInitial(() -> new long[1]);
        return () -> {
            long[] next = cursor.get();
            if (next[0] % KEYS_PER_CLAIM == 0) {
                next[0] = claimed.getAndAdd(KEYS_PER_CLAIM);
            }
            checkState(next[0] < keys.rows(), "Every row has been read. Give more --rows or fewer --seconds.");
            return cache.finds(keys.scattered(next[0]++));
        };
    }
}
