package io.bloomgate.e2e.filters;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import com.google.common.collect.ImmutableMap;
import io.bloomgate.e2e.sdk.WatchedLoader;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Writes reach readers, through one daemon with many filters. Each kind of server has a subclass. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 10, unit = TimeUnit.MINUTES)
abstract class RowChanges {
    private final Flavour flavour;
    private final int newRows;
    private Rig rig;
    private Bloomgate gate;

    record IntegerType(String name, int bits, boolean signed) {
        String table() {
            return (signed ? "signed_" : "unsigned_") + name;
        }

        BigInteger least() {
            return signed ? BigInteger.TWO.pow(bits - 1).negate() : BigInteger.ZERO;
        }

        BigInteger greatest() {
            return BigInteger.TWO.pow(signed ? bits - 1 : bits).subtract(BigInteger.ONE);
        }

        /** Both ends, and both sides of the place where a mistaken sign would flip. */
        List<BigInteger> extremes() {
            BigInteger middle = least().add(greatest()).shiftRight(1);
            return List.of(least(), middle, middle.add(BigInteger.ONE), greatest());
        }
    }

    RowChanges(Flavour flavour) {
        this.flavour = flavour;
        this.newRows = Integer.getInteger("newRows", flavour.isEmulated() ? 100 : 1_000);
    }

    static List<IntegerType> integerTypes() {
        return ImmutableMap.of("tinyint", 8, "smallint", 16, "mediumint", 24, "int", 32, "bigint", 64)
                .entrySet()
                .stream()
                .flatMap(type ->
                        Stream.of(true, false).map(signed -> new IntegerType(type.getKey(), type.getValue(), signed)))
                .toList();
    }

    @BeforeAll
    void start() {
        rig = new Rig(flavour);
        rig.createTable("posts", 1_000);
        rig.createTable("drafts", 0);
        rig.write("CREATE TABLE notes (n INT PRIMARY KEY, title VARCHAR(40), id INT NULL DEFAULT 7)");
        rig.write("INSERT INTO notes VALUES (1, 'scanned', NULL)");
        DaemonProcess.Builder settings = rig.daemonFor("posts", "drafts", "notes");
        for (IntegerType type : integerTypes()) {
            rig.write("CREATE TABLE %s (title VARCHAR(40), id %s %s PRIMARY KEY)"
                    .formatted(type.table(), type.name(), type.signed() ? "" : "UNSIGNED"));
            type.extremes()
                    .forEach(key -> rig.write("INSERT INTO %s VALUES ('scanned', %s)".formatted(type.table(), key)));
            settings.filter(type.table(), type.table(), "id");
        }
        rig.start(settings);
        gate = rig.connect(Patient.gate(rig.redis()));
    }

    @AfterAll
    void stop() {
        if (rig != null) {
            rig.close();
        }
    }

    @Test
    void noRowIsAbsentStraightAfterItsInsert() {
        Stopwatch time = Stopwatch.createStarted();
        long absent = absentAfterInsert(cache("fenced", "posts"), 100_000);

        System.out.printf("%s: %d of %d rows absent after their insert, in %s%n", flavour, absent, newRows, time);
        assertThat(absent).isZero();
        assertNeverRebuilt("posts");
    }

    @Test
    void theSameCheckFailsWithoutTheFence() {
        // One old fence then stands for all calls.
        GatedCache<Long, String> unfenced = Patient.cache(gate, "unfenced")
                .filter("posts")
                .tolerateLag(Duration.ofDays(1))
                .build(rig.titles("posts"));
        long absent = absentAfterInsert(unfenced, 200_000);

        System.out.printf("%s without the fence: %d of %d rows absent%n", flavour, absent, newRows);
        assertThat(absent).isPositive();
    }

    private long absentAfterInsert(GatedCache<Long, String> cache, long firstId) {
        long absent = 0;
        for (long id = firstId; id < firstId + newRows; id++) {
            if (id % 4 == 0) {
                assertThat(cache.get(id)).isEmpty();
            }
            rig.write("INSERT INTO posts VALUES (" + id + ", 'new')");
            absent += cache.get(id).isEmpty() ? 1 : 0;
        }
        return absent;
    }

    @Test
    void anUpdateAndADeleteEvictTheKeyFromEveryCache() {
        List<GatedCache<Long, String>> caches = List.of(cache("pages", "posts"), cache("previews", "posts"));
        for (long id : List.of(2L, 4L)) {
            rig.awaitSettled("posts", id);
            caches.forEach(cache -> assertThat(cache.get(id)).contains("seeded"));
        }

        rig.write("UPDATE posts SET title = 'edited' WHERE id = 2");
        rig.write("DELETE FROM posts WHERE id = 4");

        awaitStream("posts");
        for (GatedCache<Long, String> cache : caches) {
            assertThat(cache.get(2L)).contains("edited");
            assertThat(cache.get(4L)).isEmpty();
        }
    }

    @Test
    void aRowWhoseKeyIsUpdatedIsFoundAtOnceAndLeavesItsOldKey() {
        GatedCache<Long, String> cache = cache("pages", "posts");
        rig.awaitSettled("posts", 100);
        for (long id = 100; id < 200; id += 2) {
            assertThat(cache.get(id)).isPresent();
            assertThat(cache.get(id + 1)).isEmpty();
            rig.write("UPDATE posts SET id = id + 1 WHERE id = " + id);
            assertThat(cache.get(id + 1)).contains("seeded");
        }

        awaitStream("posts");
        assertThat(LongStream.range(50, 100).mapToObj(half -> cache.get(2 * half)))
                .allMatch(Optional::isEmpty);
    }

    @Test
    void aMarkerDoesNotHideARowThatIsInsertedAgain() {
        WatchedLoader loader = WatchedLoader.counting(rig.titles("posts"));
        GatedCache<Long, String> cache =
                Patient.cache(gate, "marked").filter("posts").build(loader);
        rig.write("DELETE FROM posts WHERE id BETWEEN 300 AND 399");
        awaitStream("posts");
        for (long id = 300; id < 400; id += 2) {
            rig.awaitSettled("posts", id);
            assertThat(cache.get(id)).isEmpty();
            int loads = loader.loads();
            assertThat(cache.get(id)).isEmpty();
            assertThat(loader.loads()).as("the marker answers").isEqualTo(loads);

            rig.write("INSERT INTO posts VALUES (" + id + ", 'back')");
            assertThat(cache.get(id)).contains("back");
        }
    }

    @Test
    void aRowThatChangesWhileItsLoaderRunsIsNotStoredAsItWas() {
        rig.awaitSettled("posts", 6);
        WatchedLoader slow = WatchedLoader.held(rig.titles("posts"));
        GatedCache<Long, String> cache =
                Patient.cache(gate, "slow").filter("posts").build(slow);
        CompletableFuture<Optional<String>> earlier = cache.getAsync(6L);
        slow.awaitLoads(1);

        rig.write("UPDATE posts SET title = 'edited' WHERE id = 6");
        awaitStream("posts");
        slow.release();

        assertThat(earlier.join()).contains("seeded");
        assertThat(cache.get(6L)).contains("edited");
    }

    @Test
    void anEmptyTableGetsAFilterOfItsOwnThatGrows() {
        GatedCache<Long, String> cache = cache("pages", "drafts");
        assertThat(cache("pages", "posts").get(8L)).contains("seeded");
        assertThat(new StoredBits(rig.redis(), "drafts").mightContain(8)).isFalse();
        assertThat(cache.get(8L)).isEmpty();

        rig.write("INSERT INTO drafts VALUES (8, 'draft')");

        assertThat(cache.get(8L)).contains("draft");
        assertThat(new StoredBits(rig.redis(), "drafts").mightContain(8)).isTrue();
        assertThat(cache("pages", "posts").get(8L)).contains("seeded");
    }

    @Test
    void aNullKeyIsNeitherItsColumnsDefaultNorZero() {
        GatedCache<Long, String> cache = cache("pages", "notes");
        rig.write("INSERT INTO notes VALUES (2, 'streamed', NULL)");
        rig.write("UPDATE notes SET id = 5 WHERE n = 1");
        assertThat(cache.get(5L)).contains("scanned");
        rig.write("UPDATE notes SET id = NULL WHERE n = 1");
        awaitStream("notes");

        assertThat(cache.get(5L)).isEmpty();
        StoredBits bits = new StoredBits(rig.redis(), "notes");
        assertThat(LongStream.of(0, 5, 7).filter(bits::mightContain)).containsExactly(5L);

        rig.write("INSERT INTO notes (n, title) VALUES (3, 'by default')");
        assertThat(cache.get(7L)).contains("by default");
        assertNeverRebuilt("notes");
    }

    @ParameterizedTest
    @MethodSource("integerTypes")
    void scanStreamAndReaderAgreeOnTheExtremesOf(IntegerType type) {
        String table = type.table();
        GatedCache<BigInteger, String> cache = gate.cache("wide", BigInteger.class, String.class)
                .filter(table)
                .deadline(Patient.WAIT)
                .build(rig.titles(table));
        type.extremes().forEach(key -> assertThat(cache.get(key)).as("%s", key).contains("scanned"));
        assertThat(cache.get(type.least().subtract(BigInteger.ONE))).isEmpty();
        assertThat(cache.get(type.greatest().add(BigInteger.ONE))).isEmpty();

        rig.write("DELETE FROM " + table);
        assertThat(rig.daemon().http().send("POST", "/rebuild/" + table, "").statusCode())
                .isEqualTo(200);

        for (BigInteger key : type.extremes()) {
            rig.write("INSERT INTO %s VALUES ('streamed', %s)".formatted(table, key));
            assertThat(cache.get(key)).as("%s", key).contains("streamed");
        }
        assertThat(rig.daemon().status(table).path("rebuilds").asLong()).isEqualTo(2);
        assertThat(rig.daemon().status(table).path("drift").asLong()).isZero();
    }

    private GatedCache<Long, String> cache(String name, String table) {
        return Patient.cache(gate, name).filter(table).build(rig.titles(table));
    }

    /** A denial waits for a fence, and so for all earlier writes to reach Redis. */
    private void awaitStream(String table) {
        assertThat(cache("probe", table).get(-12_345L)).isEmpty();
    }

    /** A filter that was distrusted would give right answers too, by loading. */
    private void assertNeverRebuilt(String filter) {
        JsonNode status = rig.daemon().status(filter);
        assertThat(status.path("state").asText()).isEqualTo("serving");
        assertThat(status.path("rebuilds").asLong()).as(rig.daemon().log()).isEqualTo(1);
    }
}
