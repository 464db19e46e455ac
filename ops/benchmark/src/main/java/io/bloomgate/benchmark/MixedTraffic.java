package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.ImmutableMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.LongStream;

/** What a blog sees: skewed reads of pages with a join, some writes, and some requests for posts that do not exist. */
final class MixedTraffic {
    private static final int THREADS = 64;
    private static final double WRITES = 0.01;
    private static final double ABSENT = 0.10;

    /** The second column goes up by one with each edit and each comment, and so is the page's version. */
    private static final String PAGE =
            "SELECT p.id, p.author + COUNT(c.id) FROM posts p LEFT JOIN comments c ON c.post_id = p.id WHERE p.id = ? GROUP BY p.id";

    private final Testbed testbed;
    private final Posts cache;
    private final long[] ids;

    /** Of each page, once the writer has committed and, if it must, evicted or announced. */
    private final AtomicIntegerArray versions;

    /** Each contender has pages of its own, since the others' writes would not evict from its cache. */
    private MixedTraffic(Testbed testbed, Posts cache, int nth, int pages) throws Exception {
        this.testbed = testbed;
        this.cache = cache;
        ids = LongStream.range((long) nth * pages, (nth + 1L) * pages)
                .map(testbed.keys::scattered)
                .toArray();
        versions = new AtomicIntegerArray(pages);
        for (int page = 0; page < pages; page++) {
            versions.set(page, cache.get(ids[page]).orElseThrow().author());
        }
    }

    static void run(Bench bench) throws Exception {
        Map<String, String> joined =
                Map.of("bloomgate.filters." + Testbed.FILTER + ".joins", "comments.post_id=posts.id");
        try (Testbed testbed = new Testbed(bench.options, bench.newServers(), "", joined);
                Gated reader = new Gated(testbed);
                TwoLevelJetCache jetCache = new TwoLevelJetCache(testbed.redis)) {
            Posts query = id -> testbed.table.load(PAGE, id);
            Posts plain = reader.cache("mixed", query)::get;
            Map<String, Posts> caches = ImmutableMap.of(
                    "Bloomgate",
                    plain.evicting(id -> reader.gate().announceWrite()),
                    "Bloomgate, `fresh()`",
                    reader.cache("mixed-fresh", query).fresh()::get,
                    "the recipe",
                    testbed.recipe().cache("mixed", query),
                    "JetCache",
                    jetCache.sharingCache("mixed", query),
                    "no cache",
                    query);
            Comparison comparison = new Comparison(bench, testbed);
            int pages = (int) Math.min(Keys.HOT, testbed.keys.rows() / caches.size());
            int nth = 0;
            for (Map.Entry<String, Posts> cache : caches.entrySet()) {
                MixedTraffic traffic = new MixedTraffic(testbed, cache.getValue(), nth++, pages);
                comparison.addAllowingWrong(cache.getKey(), Loops.closed(THREADS, traffic::request));
            }
            List<Series> all = comparison.measure(bench.options.rounds());
            report(bench, all);
            Comparison.requireRight(List.of(all.get(0), all.get(1), all.get(4)));
        }
    }

    /** False if the answer was older than a write that had ended before it was asked for. */
    private boolean request() throws Exception {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        double kind = random.nextDouble();
        if (kind < ABSENT) {
            return cache.get(testbed.keys.absent()).isEmpty();
        }
        // A page's chance is about the inverse of its rank.
        int page = (int) Math.pow(ids.length, random.nextDouble()) - 1;
        if (kind < ABSENT + WRITES) {
            checkState(testbed.table.write(
                    random.nextBoolean()
                            ? "UPDATE posts SET author = author + 1 WHERE id = ?"
                            : "INSERT INTO comments (post_id) VALUES (?)",
                    ids[page]));
            cache.evict(ids[page]);
            versions.incrementAndGet(page);
            return true;
        }
        int written = versions.get(page);
        return cache.get(ids[page]).filter(post -> post.author() >= written).isPresent();
    }

    private static void report(Bench bench, List<Series> all) {
        Table table = new Table(
                "", "Right answers a second", "p99, ms", "Database CPU for each, µs", "Out of date, %", "Errors");
        for (Series series : all) {
            Tally total = series.total();
            table.row(
                    series.name(),
                    series.rate().median(),
                    series.millisAt(99),
                    series.perOperation(Usage::database) / 1e3,
                    100.0 * total.wrong / (total.right + total.wrong),
                    total.errors);
            bench.report.firstError(series.name(), total);
        }
        bench.report.table("Mixed traffic", table);
        bench.report.costs("Mixed traffic, in full", all);
    }
}
