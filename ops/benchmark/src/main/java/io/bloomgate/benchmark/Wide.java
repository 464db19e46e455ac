package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static io.bloomgate.benchmark.Pairs.Load.IN_PROCESS;
import static io.bloomgate.benchmark.Pairs.Load.REMOTE;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Loopback;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** The less usual reads, on small and large inputs, each beside a peer or beside the plain case. */
final class Wide {
    private static final String ASIDE = "cache-aside";
    private static final int FOLLOWED_TABLES = 16;

    /** A key of two columns. */
    public record Slug(long tenant, String slug) {}

    private final Testbed testbed;
    private final Pairs pairs;
    private final Gated near;
    private final Gated far;
    private final CacheAside aside;
    private final TwoLevelJetCache jetCache;

    private Wide(Testbed testbed, Pairs pairs, Gated near, Gated far, CacheAside aside, TwoLevelJetCache jetCache) {
        this.testbed = testbed;
        this.pairs = pairs;
        this.near = near;
        this.far = far;
        this.aside = aside;
        this.jetCache = jetCache;
    }

    static void run(Bench bench) throws Exception {
        ThrowawayServers servers = new ThrowawayServers(bench.options.rowsDividedBy(5));
        PostTable replica = servers.addReplica();
        Map<String, String> settings = createTables(servers.table().database());
        settings.putAll(FanOut.createTables(servers.table().database()));
        settings.put(
                "bloomgate.replicas", Loopback.HOST + ":" + replica.database().port());
        try (Testbed testbed = new Testbed(bench.options, servers, "", settings);
                Gated near = new Gated(testbed);
                Gated far = new Gated(testbed.redis.gate().nearCacheBytes(0).connect());
                CacheAside aside = new CacheAside(testbed.redis);
                TwoLevelJetCache jetCache = new TwoLevelJetCache(testbed.redis)) {
            Wide wide = new Wide(testbed, new Pairs(bench), near, far, aside, jetCache);
            wide.batches();
            wide.keys("text of 20 letters", "names", String.class, nth -> name(nth, 20));
            wide.keys("text of 200 letters", "names", String.class, nth -> name(nth, 200));
            wide.keys("two columns", "slugs", Slug.class, nth -> new Slug(nth % 100, name(nth, 20)));
            wide.values(1);
            wide.values(100);
            wide.missesFrom(replica);
            wide.following(1);
            wide.following(FOLLOWED_TABLES);
            wide.pairs.report("Other kinds of read");
            FanOut.measure(bench, testbed, near);
        }
    }

    /** Returns the daemon's settings for them. */
    private static Map<String, String> createTables(Database database) {
        String numbers = " FROM seq_0_to_" + (Keys.HOT - 1);
        database.execute(
                "CREATE TABLE names (name VARCHAR(200) PRIMARY KEY)",
                "INSERT INTO names SELECT LPAD(seq, 20, 'k')" + numbers,
                "INSERT INTO names SELECT LPAD(seq, 200, 'k')" + numbers,
                "CREATE TABLE slugs (tenant BIGINT, slug VARCHAR(20), PRIMARY KEY (tenant, slug))",
                "INSERT INTO slugs SELECT seq MOD 100, LPAD(seq, 20, 'k')" + numbers);
        IntStream.range(1, FOLLOWED_TABLES).forEach(nth -> database.execute("CREATE TABLE t" + nth + " (id INT)"));
        return new HashMap<>(Map.of(
                "bloomgate.filters.names.table", "names",
                "bloomgate.filters.names.column", "name",
                "bloomgate.filters.slugs.table", "slugs",
                "bloomgate.filters.slugs.column", "tenant, slug"));
    }

    private static String name(int nth, int length) {
        return Strings.padStart(String.valueOf(nth), length, 'k');
    }

    private void compare(String work, Pairs.Load load, Call ours, String peer, Call theirs) throws Exception {
        pairs.compare(load, new Pairs.Side(work, testbed, ours), new Pairs.Side(peer, testbed, theirs));
    }

    private void missesFrom(PostTable replica) throws Exception {
        GatedCache<Long, Post> cache = near.gate()
                .cache("replica", Long.class, Post.class)
                .filter(Testbed.FILTER)
                .codec(Post.CODEC)
                .replicaLoader(replica::load)
                .build(testbed.table::load);
        Call ofPrimary = testbed.keys.missesOf(near.cache("primary", testbed.table::load)::get);
        compare("a miss from a replica", REMOTE, testbed.keys.missesOf(cache::get), "the primary", ofPrimary);
        long fromReplica = cache.stats().count(Event.REPLICA_LOAD);
        checkState(fromReplica >= cache.stats().count(Event.LOAD) / 2, "Only %s loads read the replica.", fromReplica);
    }

    private void batches() throws Exception {
        BatchLoader<Long, Post> query = testbed.table::loadAll;
        BatchLoader<Long, Post> nearHits = near.batchCache("hot", query);
        BatchLoader<Long, Post> redisHits = far.batchCache("hot", query);
        BatchLoader<Long, Post> mget = aside.batchCache("hot", query);
        BatchLoader<Long, Post> localHits = jetCache.batchCache("hot", query);
        try (var spring = SpringContender.BLOOMGATE.start(new Blog.Site(testbed.servers))) {
            BatchLoader<Long, Post> findAll = spring.getBean(PostService.class)::findAllById;
            for (Batches of : List.of(new Batches(testbed.keys, 10), new Batches(testbed.keys, 1_000))) {
                String work = "`getAll` of %,d, ".formatted(of.size());
                Pairs.Load alone = new Pairs.Load(of.size(), 1);
                Call hits = of.hits(nearHits);
                compare(work + "near hits", alone, hits, "JetCache", of.hits(localHits));
                compare(work + "hits in Redis", of.remote(), of.hits(redisHits), ASIDE, of.hits(mget));
                compare(work + "half absent", of.remote(), of.halfAbsent(nearHits), ASIDE, of.halfAbsent(mget));
                Call misses = of.misses(near.batchCache("cold" + of.size(), query));
                compare(work + "misses", of.remote(), misses, ASIDE, of.misses(aside.batchCache(work, query)));

                work = "`findAllById` of %,d, ".formatted(of.size());
                compare(work + "near hits", alone, of.hits(findAll), "`getAll`", hits);
                compare(work + "half absent", of.remote(), of.halfAbsent(findAll), "`getAll`", of.halfAbsent(nearHits));
            }
        }
    }

    /** A rejection tolerates lag here, so that the key's cost is not lost in the wait for a fence. */
    private <K> void keys(String kind, String filter, Class<K> type, IntFunction<K> key) throws Exception {
        GatedCache<K, Post> cache = near.gate()
                .cache(filter, type, Post.class)
                .filter(filter)
                .codec(Post.CODEC)
                .tolerateLag(Gated.LAG)
                .build();
        List<K> all = IntStream.range(0, 2 * Keys.HOT).mapToObj(key).toList();
        Optional<Post> row = Optional.of(new Post(0, 0));
        Loops.forEach(2 * Keys.HOT, nth -> cache.get(all.get(nth % Keys.HOT), any -> row));
        Call hit = () -> cache.get(all.get(below(Keys.HOT)), any -> row).isPresent();
        Call rejection = () -> cache.get(all.get(Keys.HOT + below(Keys.HOT)), any -> Optional.empty())
                .isEmpty();
        Posts numbers = near.cache("numbers", Posts.COMPUTED, Gated.LAG)::get;
        compare("a near hit by " + kind, IN_PROCESS, hit, "a `BIGINT`", testbed.keys.hitsOf(numbers));
        compare("a rejection of " + kind, IN_PROCESS, rejection, "a `BIGINT`", testbed.keys.absentFrom(numbers));
    }

    /** The misses' values expire soon, or they would fill the memory. */
    private void values(int kilobytes) throws Exception {
        String text = "x".repeat(1000 * kilobytes);
        Posts query = id -> testbed.table.load(id).map(post -> new Post(id, post.author(), text));
        String name = "values" + kilobytes;
        String size = " of " + kilobytes + " kB";
        // With the default codec, as a user would have it. The record is immutable, so JetCache may share it.
        Posts local = near.gate()
                .cache("near-" + name, Long.class, Post.class)
                .filter(Testbed.FILTER)
                .build(query::get)::get;
        compare(
                "a near hit" + size,
                IN_PROCESS,
                fewHits(local),
                "JetCache",
                fewHits(jetCache.sharingCache(name, query)));
        compare(
                "a hit in Redis" + size,
                REMOTE,
                fewHits(far.cache(name, query)::get),
                ASIDE,
                fewHits(aside.cache(name, query)));
        Duration ttl = Duration.ofSeconds(2);
        GatedCache<Long, Post> cold = near.cache("cold-" + name, query);
        Call misses = testbed.keys.missesOf(id -> cold.lookup(id).ttl(ttl).get());
        compare("a miss" + size, REMOTE, misses, ASIDE, testbed.keys.missesOf(aside.cache("cold-" + name, ttl, query)));
    }

    /** A cache with no filter, whose loads read this many tables through a watched data source. */
    private void following(int tables) throws Exception {
        String sql = IntStream.range(1, tables)
                .mapToObj(nth -> " AND NOT EXISTS (SELECT id FROM t" + nth + ")")
                .collect(joining("", PostTable.SELECT, ""));
        Posts query = id -> testbed.table.load(sql, id);
        try (Gated reader = new Gated(testbed)) {
            DataSource watched = reader.gate().watch(testbed.table.pool);
            String name = "following" + tables;
            Posts cache = reader.gate()
                    .cache(name, Long.class, Post.class)
                    .codec(Post.CODEC)
                    .build(id -> PostTable.load(watched, sql, id))::get;
            Posts plain = aside.cache(name, query);
            String work = " that follows " + (tables == 1 ? "a table" : tables + " tables");
            compare("a miss" + work, REMOTE, testbed.keys.missesOf(cache), ASIDE, testbed.keys.missesOf(plain));
            compare("a hit" + work, REMOTE, fewHits(cache), ASIDE, fewHits(plain));
        }
    }

    /** So few keys that large values fit the near cache. The warm-up loads them. */
    private Call fewHits(Posts cache) {
        return () -> cache.finds(testbed.keys.scattered(below(100)));
    }

    private static int below(int bound) {
        return ThreadLocalRandom.current().nextInt(bound);
    }
}
