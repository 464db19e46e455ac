package io.bloomgate.benchmark;

import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.testkit.RedisCluster;
import java.util.List;

/** Bloomgate on a Cluster, beside Bloomgate on one Redis. Neither has a near cache. */
final class ThreeShards {
    private interface Work {
        Call on(Testbed testbed, Gated reader) throws Exception;
    }

    private ThreeShards() {}

    static void run(Bench bench) throws Exception {
        long rows = bench.options.rowsDividedBy(10);
        try (Testbed cluster = new Testbed(bench.options, new ThrowawayServers(rows, RedisCluster.start()));
                Testbed single = new Testbed(bench.options, new ThrowawayServers(rows));
                Gated ofCluster =
                        new Gated(cluster.redis.gate().nearCacheBytes(0).connect());
                Gated ofSingle = new Gated(single.redis.gate().nearCacheBytes(0).connect())) {
            Pairs pairs = new Pairs(bench);
            for (Row row : rows(cluster.keys)) {
                pairs.compare(
                        row.load,
                        new Pairs.Side(row.name, cluster, row.work.on(cluster, ofCluster)),
                        new Pairs.Side("one Redis", single, row.work.on(single, ofSingle)));
            }
            pairs.report("A three-shard Cluster");
        }
    }

    private record Row(String name, Pairs.Load load, Work work) {}

    private static List<Row> rows(Keys keys) {
        Batches few = new Batches(keys, 10);
        Batches many = new Batches(keys, 1_000);
        return List.of(
                new Row(
                        "an absent key",
                        new Pairs.Load(1, 256),
                        (on, reader) -> keys.absentFrom(reader.cache("hot", on.table::load)::get)),
                new Row(
                        "a hit in Redis",
                        Pairs.Load.REMOTE,
                        (on, reader) -> keys.hitsOf(reader.cache("hot", on.table::load)::get)),
                new Row(
                        "`getAll` of 10, hits in Redis",
                        few.remote(),
                        (on, reader) -> few.hits(batches("hot", on, reader))),
                new Row(
                        "`getAll` of 1,000, hits in Redis",
                        many.remote(),
                        (on, reader) -> many.hits(batches("hot", on, reader))),
                new Row(
                        "`getAll` of 1,000, misses",
                        many.remote(),
                        (on, reader) -> many.misses(batches("cold", on, reader))));
    }

    private static BatchLoader<Long, Post> batches(String name, Testbed testbed, Gated reader) {
        return reader.batchCache(name, testbed.table::loadAll);
    }
}
