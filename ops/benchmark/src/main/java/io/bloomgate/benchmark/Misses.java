package io.bloomgate.benchmark;

/** Rows that exist and are not cached: each call asks for one that its cache has never seen. */
final class Misses {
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
                    comparison.addAtBestThreads("Bloomgate", testbed.keys.missesOf(reader.cache(cache, loader)::get));
            comparison.addAtBestThreads("the recipe", testbed.keys.missesOf(recipe.cache(cache, loader)));
            comparison.addAtBestThreads("JetCache", testbed.keys.missesOf(jetCache.cache(cache, loader)));
            Series plain =
                    comparison.addAtBestThreads("cache-aside", testbed.keys.missesOf(aside.cache(cache, loader)));
            comparison.warmUpAgain();
            comparison.run("A " + work);
            bench.report.ratio(work, ours.rate().over(plain.rate()), 0.75, "cache-aside with no lock");
        }
    }
}
