package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static java.util.stream.Collectors.joining;

import io.bloomgate.sdk.GatedCache;
import java.io.Serializable;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;

/** One contender's blog, in one process: skewed reads of pages with a join, writes, and requests for missing posts. */
final class Blog {
    private static final double ABSENT = 0.10;

    /** The second column goes up by one with each write, and so is the page's version. */
    private static final String PAGE =
            "SELECT p.id, p.author + SUM(c.likes) FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE p.id = ? GROUP BY p.id";

    /** New comments would make the query slower with each round, and most of all for the fastest contender. */
    private static final String LIKE = "UPDATE comments SET likes = likes + 1 WHERE post_id = ? LIMIT 1";

    enum Contender {
        BLOOMGATE("Bloomgate"),
        FRESH("Bloomgate, `fresh()`"),
        JETCACHE("JetCache"),
        REDISSON("Redisson's local cached map"),
        SPRING_DATA_REDIS("Spring Data Redis"),
        RECIPE("the recipe"),
        NO_CACHE("no cache");

        final String title;

        Contender(String title) {
            this.title = title;
        }

        boolean isOurs() {
            return this == BLOOMGATE || this == FRESH;
        }

        /** Each contender has pages of its own, since the others' writes would not evict from its cache. */
        long[] pages(Keys keys, long count) {
            long first = List.of(values()).indexOf(this) * count;
            return LongStream.range(first, first + count).map(keys::scattered).toArray();
        }
    }

    /** How another process reaches a pair of servers. */
    record Site(PostTable.Address database, RedisPlace redis) implements Serializable {
        Site(Servers servers) {
            this(servers.table().address(), servers.redis());
        }
    }

    private final PostTable table;
    private final Posts cache;
    private final long[] ids;
    private final Versions versions;

    private Blog(Contender contender, int pages, PostTable table, Posts cache, Path shared) throws Exception {
        this.table = table;
        this.cache = cache;
        ids = contender.pages(table.keys, pages);
        versions = new Versions(shared.resolve(contender + ".versions"), ids.length);
        Loops.forEach(ids.length, page -> {
            // A value enters a local cache once it has been a hit in Redis.
            cache.get(ids[page]);
            versions.raise(page, cache.get(ids[page]).orElseThrow().author());
        });
    }

    /** Gives each page two comments. */
    static void seed(PostTable table, int pages, List<Contender> contenders) throws SQLException {
        table.execute("ALTER TABLE comments ADD likes INT NOT NULL DEFAULT 0");
        for (Contender contender : contenders) {
            table.execute(LongStream.of(contender.pages(table.keys, pages))
                    .mapToObj(id -> "(" + id + "), (" + id + ")")
                    .collect(joining(", ", "INSERT INTO comments (post_id) VALUES ", "")));
        }
    }

    /** Connects each contender, for as long as the process lives, and fills its cache. */
    static Map<Contender, Blog> start(List<Contender> contenders, int pages, Site ours, Site theirs, Path shared)
            throws Exception {
        PostTable ourTable = new PostTable(ours.database, TwoProcesses.COUNT);
        PostTable theirTable = new PostTable(theirs.database, TwoProcesses.COUNT);
        Posts query = id -> theirTable.load(PAGE, id);
        Gated reader = new Gated(ours.redis.gate().connect());
        GatedCache<Long, Post> gated = reader.cache("mixed", id -> ourTable.load(PAGE, id));
        Map<Contender, Blog> blogs = new EnumMap<>(Contender.class);
        for (Contender contender : contenders) {
            Posts cache =
                    switch (contender) {
                        case BLOOMGATE ->
                            ((Posts) gated::get).evicting(id -> reader.gate().announceWrite());
                        case FRESH -> gated.fresh()::get;
                        case JETCACHE -> new TwoLevelJetCache(theirs.redis).broadcastingCache("mixed", query);
                        case REDISSON -> RedissonLocalMap.connect(theirs.redis, query);
                        case SPRING_DATA_REDIS -> SpringDataCache.connect(theirs.redis, query);
                        case RECIPE -> new Recipe(theirs.redis, theirTable.keys).cache("mixed", query);
                        case NO_CACHE -> query;
                    };
            blogs.put(contender, new Blog(contender, pages, contender.isOurs() ? ourTable : theirTable, cache, shared));
        }
        return blogs;
    }

    /** False if the answer was older than a write that had ended before it was asked for. */
    boolean request(double shareOfWrites) throws Exception {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        double kind = random.nextDouble();
        if (kind < ABSENT) {
            return cache.get(table.keys.absent()).isEmpty();
        }
        // A page's chance is about the inverse of its rank.
        int page = (int) Math.pow(ids.length, random.nextDouble()) - 1;
        if (kind < ABSENT + shareOfWrites) {
            checkState(table.write(random.nextBoolean() ? PostTable.UPDATE : LIKE, ids[page]));
            cache.evict(ids[page]);
            versions.increment(page);
            return true;
        }
        return versions.readsCurrent(page, cache, ids[page]);
    }
}
