package io.bloomgate.benchmark;

import io.bloomgate.sdk.GatedCache;

/** How many random absent keys each contender turns away. */
final class AbsentKeys {
    private static final int THREADS = 256;

    private AbsentKeys() {}

    static void run(Bench bench) throws Exception {
        Testbed testbed = bench.testbed();
        Keys keys = testbed.keys;
        Posts loader = testbed.table::load;
        try (Gated reader = new Gated(testbed);
                TwoLevelJetCache jetCache = new TwoLevelJetCache(testbed.redis)) {
            Call recipe = keys.absentFrom(testbed.recipe().cache("absent", loader));
            GatedCache<Long, Post> fenced = reader.cache("absent", loader);
            GatedCache<Long, Post> tolerant = reader.cache("absent-lag", loader, Gated.LAG);
            int cores = Runtime.getRuntime().availableProcessors();

            Comparison comparison = new Comparison(bench, testbed);
            Series blocking =
                    comparison.add("Bloomgate, 256 threads", Loops.closed(THREADS, keys.absentFrom(fenced::get)));
            Series lagging = comparison.add(
                    "Bloomgate, tolerateLag, " + cores + " threads",
                    Loops.closed(cores, keys.absentFrom(tolerant::get)));
            Series recipeAlike = comparison.add("the recipe, 256 threads", Loops.closed(THREADS, recipe));
            Series recipeTried = comparison.addAtBestThreads("the recipe at its best", recipe);
            comparison.addAtBestThreads("JetCache", keys.absentFrom(jetCache.cache("absent", loader)));
            comparison.warmUpAgain();
            comparison.run("Absent keys");

            Spread best = recipeAlike.rate().orHigher(recipeTried.rate());
            bench.report.ratio("absent keys, 256 threads", blocking.rate().over(recipeAlike.rate()), 6, "the recipe");
            bench.report.ratio("absent keys, tolerateLag", lagging.rate().over(best), "the recipe");
        }
    }
}
