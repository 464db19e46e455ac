package io.bloomgate.benchmark;

import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.RedisCluster;
import java.util.List;

/** Bloomgate alone on a Cluster, with a tenth of the rows. */
final class ThreeShards {
    private ThreeShards() {}

    static void run(Bench bench) throws Exception {
        try (Rig rig = new Rig(
                bench.options,
                new ThrowawayServers(new PostTable(bench.options.rowsDividedBy(10)), RedisCluster.start()))) {
            List<String> memory = rig.redisPrimaries().stream()
                    .map(shard -> Figures.mebibytes(Double.parseDouble(shard.info("used_memory"))))
                    .toList();
            try (Gated reader = new Gated(rig.redis.gate().nearCacheBytes(0).connect())) {
                GatedCache<Long, Post> cache = reader.cache("cluster", rig.table::load);
                Comparison comparison = new Comparison(bench, rig);
                comparison.add("absent keys, 256 threads", Loops.closed(256, rig.keys.absentFrom(cache::get)));
                comparison.add("absent keys, getAsync", Loops.absentAsync(cache, rig.keys));
                comparison.addAtBestThreads("hit in Redis", RedisHits.hits(rig.keys, cache::get));
                comparison.run("A three-shard Cluster, %,d rows".formatted(rig.keys.rows()));
            }
            Switchover switchover = Switchover.run(rig);
            switchover.judge(bench.report, "on the Cluster");
            bench.report.note("That rebuild took %s s. After the first build, the shards used %s MiB."
                    .formatted(Figures.of(switchover.seconds()), String.join(", ", memory)));
        }
    }
}
