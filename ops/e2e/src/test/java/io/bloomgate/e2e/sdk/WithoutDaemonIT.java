package io.bloomgate.e2e.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Stopwatch;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Loader;
import io.bloomgate.sdk.OverloadException;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The filter is in Redis, but its daemon has died, so that nothing confirms a denial. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class WithoutDaemonIT {
    private static final long DELETED = 100;

    @AutoClose
    private static Rig rig;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 100);
        rig.start(rig.daemonFor("posts"));
        LongStream.rangeClosed(1, 100).forEach(row -> rig.awaitSettled("posts", 2 * row));
        rig.daemon().process().kill();
        rig.write("DELETE FROM posts WHERE id = " + DELETED);
    }

    @Test
    void neitherADenialNorAMarkerHidesANewRow() {
        try (Bloomgate gate = impatientForFences().connect()) {
            GatedCache<Long, String> cache = cache(gate, "pages", rig.titles("posts"));
            for (long id : List.of(1L, DELETED)) {
                assertThat(cache.get(id)).isEmpty();
                rig.write("INSERT INTO posts VALUES (" + id + ", 'new')");
                assertThat(cache.get(id)).contains("new");
            }
        }
    }

    @Test
    void withNoShareADeniedKeyIsAnOverloadAndNeverAbsent() {
        try (Bloomgate gate = impatientForFences().unconfirmedLoadsPerSecond(0).connect()) {
            GatedCache<Long, String> cache = cache(gate, "pages", rig.titles("posts"));

            assertThatThrownBy(() -> cache.get(3L)).isInstanceOf(OverloadException.class);
            assertThat(cache.get(2L)).contains("seeded");
        }
    }

    @Test
    void deniedKeysGetASmallShareOfTheCapAndLeaveTheRestToRowsThatExist() {
        Stopwatch time = Stopwatch.createStarted();
        try (Bloomgate gate = impatientForFences()
                .maxConcurrentLoads(16)
                .unconfirmedLoadsPerSecond(5)
                .connect()) {
            WatchedLoader slow = WatchedLoader.held(rig.titles("posts"));
            GatedCache<Long, String> flooded = cache(gate, "flooded", slow);
            List<CompletableFuture<Object>> calls = LongStream.range(1_000, 2_000)
                    .mapToObj(id -> flooded.getAsync(id)
                            .<Object>handle((row, failure) ->
                                    failure == null ? row : failure.getCause().getClass()))
                    .toList();
            slow.awaitLoads(2);

            assertThat(cache(gate, "pages", rig.titles("posts")).get(4L)).contains("seeded");
            slow.release();

            List<Object> outcomes = calls.stream().map(CompletableFuture::join).toList();
            assertThat(outcomes).containsOnly(Optional.empty(), OverloadException.class);
            assertThat(slow.loads())
                    .as("each empty answer was loaded")
                    .isEqualTo(Collections.frequency(outcomes, Optional.empty()));
            // One of the first five is kept for a key that looks like a new row.
            assertThat((long) slow.loads()).isBetween(4L, 5 * (time.elapsed().toSeconds() + 2));
            assertThat(slow.mostAtOnce()).isEqualTo(2);
        }
    }

    @Test
    void theDeadlineEndsTheWaitForAFence() {
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            GatedCache<Long, String> cache = Patient.cache(gate, "pages")
                    .filter("posts")
                    .deadline(Duration.ofMillis(200))
                    .build(rig.titles("posts"));

            assertThatThrownBy(() -> cache.get(5L)).isInstanceOf(DeadlineException.class);
        }
    }

    @Test
    void besideALookAtTheMarkAHitTakesOneScriptAndALoadThreeAndNeitherWaitsForAFence() {
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            GatedCache<Long, String> cache = cache(gate, "counted", rig.titles("posts"));
            cache.get(2L);

            // The least of several, since the process also looks at the mark by itself, and a stalled load renews its
            // lease.
            assertThat(LongStream.range(0, 10)
                            .map(nth -> RedisCounters.scriptsDuring(rig.redis(), () -> cache.get(2L)))
                            .min())
                    .hasValue(1 + 1);
            assertThat(LongStream.range(2, 12)
                            .map(row -> RedisCounters.scriptsDuring(rig.redis(), () -> cache.get(2 * row)))
                            .min())
                    .hasValue(1 + 3);
        }
    }

    @Test
    void aLoaderGetsNoOldValueThroughAnyCall() {
        try (Bloomgate gate = impatientForFences().connect()) {
            long id = 60;
            GatedCache<Long, String> inner = cache(gate, "inner", rig.titles("posts"));
            CompletableFuture<Optional<String>> slow = new CompletableFuture<>();
            Map<String, Loader<Long, String>> ways = Map.of(
                    "get", inner::get,
                    "getAll", key -> Optional.of(inner.getAll(List.of(key)).get(key)),
                    "getAsync", key -> inner.getAsync(key).join(),
                    "getIfPresent", key -> Optional.of(inner.getIfPresent(key).orElse("getIfPresent")),
                    "continuation",
                            key -> {
                                CompletableFuture<Optional<String>> read =
                                        inner.getAsync(id + 2, other -> slow).thenCompose(first -> inner.getAsync(key));
                                slow.complete(Optional.of("another row"));
                                return read.join();
                            });

            ways.forEach((way, loader) -> {
                inner.get(id);
                rig.write("UPDATE posts SET title = '" + way + "' WHERE id = " + id);
                assertThat(cache(gate, "outer", loader).fresh().get(id)).contains(way);
            });
        }
    }

    @Test
    void onlyAFailureOfTheDatabaseBringsAnOldValueBack() {
        try (Bloomgate gate = impatientForFences().connect()) {
            GatedCache<Long, String> cache =
                    Patient.cache(gate, "guarded").filter("posts").build();
            GatedCache<Long, String> strict = Patient.cache(gate, "guarded")
                    .filter("posts")
                    .maxStaleness(Duration.ofMillis(1))
                    .build();
            List<BiFunction<Long, Exception, Optional<String>>> failingReads = List.of(
                    (id, failure) -> strict.get(id, key -> {
                        throw failure;
                    }),
                    (id, failure) -> strict.lookup(id)
                            .onThisThread()
                            .get(() -> CompletableFuture.failedFuture(failure))
                            .join());
            Exception down = new IllegalStateException(new SQLException("Connection refused", "08001"));
            Exception forbidden = new IllegalStateException("403");

            long unused = 70;
            for (var read : failingReads) {
                long id = unused += 2;
                cache.get(id, key -> Optional.of("old"));
                Patient.await("the value is too old")
                        .until(() -> strict.getIfPresent(id).isEmpty());

                assertThat(read.apply(id, down)).contains("old");
                assertThatThrownBy(() -> read.apply(id, forbidden)).hasRootCause(forbidden);
                assertThatThrownBy(() -> read.apply(id, down)).hasRootCauseInstanceOf(SQLException.class);
            }
        }
    }

    private static Bloomgate.Builder impatientForFences() {
        return Patient.gate(rig.redis()).fenceWait(Duration.ofMillis(20));
    }

    private static GatedCache<Long, String> cache(Bloomgate gate, String name, Loader<Long, String> loader) {
        return Patient.cache(gate, name).filter("posts").build(loader);
    }
}
