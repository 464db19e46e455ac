package io.bloomgate.benchmark;

import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.RedisCluster;
import java.util.List;

/** Bloomgate on a Cluster, beside Bloomgate on one Redis. */
final class ThreeShards {
    private static final long MOST_ROWS = 10_000_000;

    private ThreeShards() {}

    static void run(Bench bench) throws Exception {
        long rows = Math.min(MOST_ROWS, bench.options.rows());
        try (Testbed testbed = new Testbed(bench.options, new ThrowawayServers(rows, RedisCluster.start()))) {
            List<String> memory = testbed.redisPrimaries().stream()
                    .map(shard -> Figures.mebibytes(Double.parseDouble(shard.info("used_memory"))))
                    .toList();
            compare(bench, testbed);
            Switchover switchover = Switchover.run(testbed);
            switchover.judge(bench.report, "on the Cluster");
            bench.report.note("That rebuild took %s s. After the first build, the shards used %s MiB."
                    .formatted(Figures.of(switchover.seconds()), String.join(", ", memory)));
        }
    }

    private static void compare(Bench bench, Testbed cluster) throws Exception {
        try (Testbed single = new Testbed(bench.options, new ThrowawayServers(cluster.keys.rows()));
                Gated ofSingle = new Gated(single);
                Gated reader = new Gated(cluster.redis.gate().nearCacheBytes(0).connect())) {
            GatedCache<Long, Post> cache = reader.cache("cluster", cluster.table::load);
            Call absent = cluster.keys.absentFrom(cache::get);
            Call absentOnSingle = single.keys.absentFrom(ofSingle.cache("cluster", single.table::load)::get);
            Comparison comparison = new Comparison(bench, cluster);
            Series onOne = comparison.addOn(
                    single, "one Redis: 5,000 absent keys a second", Loops.open(DatabaseShield.FLOOD, absentOnSingle));
            Series onThree = comparison.add("5,000 absent keys a second", Loops.open(DatabaseShield.FLOOD, absent));
            comparison.add("absent keys, 256 threads", Loops.closed(256, absent));
            comparison.addAtBestThreads("hit in Redis", RedisHits.hits(cluster.keys, cache::get));
            comparison.run("A three-shard Cluster");
            bench.report.ratio(
                    "a rejection's p99 on a Cluster", onOne.nanosAt(99).over(onThree.nanosAt(99)), 0.5, "one Redis");
        }
    }
}
