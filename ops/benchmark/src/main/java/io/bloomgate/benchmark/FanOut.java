package io.bloomgate.benchmark;

import com.google.common.base.Stopwatch;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Database;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;

/** How long an edit of a joined row takes to show, by how many pages it reaches. The edit is not announced. */
final class FanOut {
    /** Each is also the id of the author who has that many pages. */
    private static final List<Integer> PAGES = List.of(1, 100, 5_000, 100_000);

    private static final String PAGE =
            "SELECT p.id, a.edits FROM pages p JOIN authors a ON a.id = p.author WHERE p.id = ?";

    private FanOut() {}

    /** Returns the daemon's settings for them. */
    static Map<String, String> createTables(Database database) {
        database.execute(
                "CREATE TABLE authors (id BIGINT PRIMARY KEY, edits INT NOT NULL)",
                "CREATE TABLE pages (id BIGINT PRIMARY KEY, author BIGINT NOT NULL, KEY (author))");
        for (int pages : PAGES) {
            database.execute(
                    "INSERT INTO authors VALUES (%d, 0)".formatted(pages),
                    "INSERT INTO pages SELECT %d + seq, %d FROM seq_1_to_%2$d"
                            .formatted(lastPage(pages) - pages, pages));
        }
        return Map.of(
                "bloomgate.filters.pages.table", "pages",
                "bloomgate.filters.pages.column", "id",
                "bloomgate.filters.pages.joins", "authors.id=pages.author");
    }

    private static long lastPage(int pages) {
        return 2L * pages;
    }

    static void measure(Bench bench, Testbed testbed, Gated reader) throws Exception {
        GatedCache<Long, Post> cache = reader.gate()
                .cache("pages", Long.class, Post.class)
                .filter("pages")
                .build(id -> testbed.table.load(PAGE, id));
        Table table = new Table("Pages that an edit reaches", "It shows after, ms");
        for (int pages : PAGES) {
            Comparison comparison = new Comparison(bench, testbed);
            Series edits = comparison.addJob("fan-out of " + pages, testbed.table, () -> edit(testbed, cache, pages));
            if (!comparison.measure().isEmpty()) {
                table.row("%,d".formatted(pages), edits.each(round -> round.tally().nanos / 1e6));
            }
        }
        bench.report.table("A join's fan-out", table);
    }

    private static Tally edit(Testbed testbed, GatedCache<Long, Post> cache, int pages) throws Exception {
        long id = lastPage(pages);
        int before = cache.get(id).orElseThrow().author();
        testbed.table.write("UPDATE authors SET edits = edits + 1 WHERE id = ?", pages);
        Stopwatch time = Stopwatch.createStarted();
        Awaitility.await("the edit shows")
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .until(() -> cache.get(id).orElseThrow().author() > before);
        Tally tally = Tally.of(1, time);
        // The daemon finishes, so that the next edit does not queue behind this one.
        Thread.sleep(200);
        return tally;
    }
}
