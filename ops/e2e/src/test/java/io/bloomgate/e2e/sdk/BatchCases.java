package io.bloomgate.e2e.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.bloomgate.format.Layout;
import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.AskCounter;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What {@code getAll} does beyond the {@link Contract}: with fences, and with a column's collation. */
abstract class BatchCases extends SdkCases {
    private static final List<String> NAMES = List.of("ann", "ANN", "Bob", "bob ", "Cy", "cy");

    BatchCases(Rig rig) {
        super(rig);
    }

    @Test
    void allKeysShareOneFence() {
        GatedCache<Long, String> cache =
                posts.cache(posts.builder().mirrorBytes(0)).build(posts::find);
        List<Long> inserted = Posts.unusedIds(20);
        List<Long> asked = new ArrayList<>(Posts.unusedIds(2_000));
        asked.addAll(inserted);
        try (AskCounter asks = new AskCounter(rig.redis(), new Layout("posts"))) {
            posts.insert(inserted, "new");
            assertThat(cache.getAll(asked)).containsOnlyKeys(inserted);
            assertThat(asks.count()).isOne();
        }
    }

    @Test
    void batchesOfUnconfirmedKeysKeepToTheirShareOfTheCap() {
        GatedCache<Long, String> cache = posts.cache(
                        posts.builder().fenceWait(Duration.ofMillis(50)).maxConcurrentLoads(8))
                .build();
        WatchedLoader watched = WatchedLoader.held(id -> Optional.empty());
        BatchLoader<Long, String> loader =
                keys -> watched.load(0L).map(row -> Map.of(0L, row)).orElse(Map.of());
        ExecutorService callers = Executors.newCachedThreadPool();
        whileTheDaemonIsFrozen(() -> {
            List<CompletableFuture<Map<Long, String>>> calls = Stream.generate(() -> Posts.unusedIds(5))
                    .limit(3)
                    .map(ids -> CompletableFuture.supplyAsync(() -> cache.getAll(ids, loader), callers))
                    .toList();
            Patient.await("all keys are in line")
                    .during(Duration.ofMillis(100))
                    .until(() -> cache.stats().count(Event.LOAD) == 15);
            watched.release();
            calls.forEach(call -> assertThat(call.join()).isEmpty());
        });
        callers.shutdown();
        assertThat(watched.mostAtOnce()).isOne();
    }

    @Test
    void eachSpellingOfAKeyFindsItsRow() {
        assertThat(users(posts.builder()).getAll(NAMES, this::oneKeyForEachRow))
                .containsExactly(entry("ann", "Ann"), entry("ANN", "Ann"), entry("Bob", "Bob"), entry("bob ", "Bob"));
    }

    @Test
    void eachSpellingFindsItsRowAlsoBeforeTheCollationIsKnown() {
        Bloomgate.Builder noRedis = Patient.gate("redis://" + Loopback.HOST + ":" + Loopback.freePort());
        assertThat(users(noRedis).getAll(NAMES, this::oneKeyForEachRow)).containsOnlyKeys("ann", "ANN", "Bob", "bob ");
    }

    private GatedCache<String, String> users(Bloomgate.Builder settings) {
        return posts.open(settings)
                .cache(posts.cacheName(), String.class, String.class)
                .filter("users")
                .deadline(Patient.WAIT)
                .build();
    }

    /** As a loader does that runs one {@code IN} query, and matches each row to a key. */
    private Map<String, String> oneKeyForEachRow(Set<String> names) {
        Map<String, String> rows = new HashMap<>();
        for (Map<String, String> row :
                rig.database.query("SELECT name FROM users WHERE name IN ('" + String.join("', '", names) + "')")) {
            String stored = row.get("name");
            rows.put(
                    names.stream()
                            .filter(name -> name.strip().equalsIgnoreCase(stored))
                            .findFirst()
                            .orElseThrow(),
                    stored);
        }
        return rows;
    }
}
