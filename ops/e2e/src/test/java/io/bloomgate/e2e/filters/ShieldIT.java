package io.bloomgate.e2e.filters;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.RateLimiter;
import io.bloomgate.e2e.sdk.WatchedLoader;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.FreshScope;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What reaches the database under a flood of absent keys, and under a stampede for one row. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
@Tag("quick")
class ShieldIT {
    private static final int ROWS = 100_000;
    private static final int FLOOD_KEYS = 60_000;
    private static final int FLOOD_KEYS_PER_SECOND = 6_000;
    private static final int MAX_CALLS_UNDER_WAY = 2_000;
    private static final List<String> OTHER_TABLES = List.of("users", "teams", "tags", "votes");

    @AutoClose
    private static Rig rig;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", ROWS);
        OTHER_TABLES.forEach(table -> rig.createTable(table, 1));
        rig.start(rig.daemonFor(
                Lists.asList("posts", OTHER_TABLES.toArray(String[]::new)).toArray(String[]::new)));
    }

    @Test
    @SuppressWarnings("try") // The scope is only there to be closed.
    void oneFenceServesAllFiltersOfAScope() {
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            List<GatedCache<Long, String>> caches = OTHER_TABLES.stream()
                    .map(table -> Patient.cache(gate, table).filter(table).build(id -> Optional.of(table)))
                    .toList();
            caches.forEach(cache -> Patient.awaitNearHit(cache, 2L));
            int scopes = 100;
            Stopwatch time = Stopwatch.createStarted();
            long before = rig.database.globalStatus("Questions");

            for (int nth = 0; nth < scopes; nth++) {
                try (FreshScope ignored = gate.freshScope()) {
                    caches.forEach(cache -> cache.get(2L));
                }
            }

            long statements = rig.database.globalStatus("Questions") - before;
            // A few scopes' requests arrive in two parts. With a fence for each part, it would be twice as many.
            assertThat((double) statements)
                    .isBetween(
                            2.0 * scopes,
                            2.4 * scopes + 30 + 30 * time.elapsed().toMillis() / 1e3);
        }
    }

    @Test
    void aFloodOfAbsentKeysCostsAFewLoadsAndStatementsThatTouchNoTable() throws InterruptedException {
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            WatchedLoader loader = WatchedLoader.counting(rig.titles("posts"));
            GatedCache<Long, String> cache =
                    Patient.cache(gate, "flooded").filter("posts").build(loader);
            Stopwatch time = Stopwatch.createStarted();
            Map<String, Long> before = rig.database.globalStatus();

            long absent = flood(cache);

            Map<String, Long> after = rig.database.globalStatus();
            double seconds = time.elapsed().toMillis() / 1e3;
            long statements = after.get("Questions") - before.get("Questions") - loader.loads();
            long tablesOpened = tablesOpened(after) - tablesOpened(before);
            System.out.printf(
                    "Each second: %.0f absent keys, %.1f loads, %.0f status statements. In all: %d loads, %d tables opened%n",
                    FLOOD_KEYS / seconds, loader.loads() / seconds, statements / seconds, loader.loads(), tablesOpened);
            assertThat(absent).isEqualTo(FLOOD_KEYS);
            assertThat(loader.loads() / seconds).isLessThanOrEqualTo(10);
            // What does not grow with time must meet the same bound at 5,000 keys a second, however slow this run was.
            assertThat(loader.loads() - seconds)
                    .as("loads besides spot checks")
                    .isLessThanOrEqualTo(9.0 * FLOOD_KEYS / 5_000);
            // Two statements a fence, and 50 a second for the daemon's other checks.
            double fences = Math.max(200 * seconds, FLOOD_KEYS / 25.0);
            assertThat((double) statements).isLessThanOrEqualTo(2 * fences + 50 * seconds);
            // The last spot check may still be under way.
            assertThat(tablesOpened).isBetween(1L, loader.loads() + 1L);
        }
    }

    private static long flood(GatedCache<Long, String> cache) throws InterruptedException {
        RateLimiter pace = RateLimiter.create(FLOOD_KEYS_PER_SECOND);
        Semaphore room = new Semaphore(MAX_CALLS_UNDER_WAY);
        List<CompletableFuture<Optional<String>>> calls = new ArrayList<>();
        for (long nth = 0; nth < FLOOD_KEYS; nth++) {
            pace.acquire();
            room.acquire();
            calls.add(cache.getAsync(2 * nth + 1).whenComplete((row, failure) -> room.release()));
        }
        return calls.stream().filter(call -> call.join().isEmpty()).count();
    }

    private static long tablesOpened(Map<String, Long> status) {
        return status.get("Table_open_cache_hits") + status.get("Table_open_cache_misses");
    }

    @Test
    void twoHundredCallersInTwoProcessesShareOneLoadAndThenSeeAnUpdateAndADelete() {
        try (ReaderProcess one = new ReaderProcess(rig, 42);
                ReaderProcess other = new ReaderProcess(rig, 42)) {
            List<ReaderProcess> readers = List.of(one, other);
            readers.forEach(ReaderProcess::awaitReady);
            rig.awaitSettled("posts", 42);

            readers.forEach(reader -> assertThat(reader.ask("stampede")).isEqualTo("100 waiting"));
            Patient.await("a load is under way").until(() -> one.loads() + other.loads() > 0);
            // A release waits for its callers, so the process that holds the lease must go first.
            List<ReaderProcess> holderFirst = one.loads() > 0 ? readers : List.of(other, one);
            holderFirst.forEach(reader -> assertThat(reader.ask("release")).isEqualTo("[seeded x 100]"));
            System.out.printf("Loads for 200 callers in two processes: %d + %d%n", one.loads(), other.loads());
            assertThat(one.loads() + other.loads()).isEqualTo(1);

            rig.write("UPDATE posts SET title = 'edited' WHERE id = 42");
            Patient.await("both see the update")
                    .until(() -> readers.stream()
                            .allMatch(reader -> reader.ask("get").equals("edited")));
            rig.awaitSettled("posts", 42);
            assertThat(one.ask("invalidate")).isEqualTo("done");
            readers.forEach(reader -> assertThat(reader.ask("get")).isEqualTo("edited"));

            rig.write("DELETE FROM posts WHERE id = 42");
            Patient.await("both see the delete")
                    .until(() -> readers.stream()
                            .allMatch(reader -> reader.ask("get").equals("absent")));
        }
    }
}
