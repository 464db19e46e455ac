package io.bloomgate.e2e.commands;

import static io.bloomgate.e2e.commands.Operator.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Shape;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code verify}, {@code explain}, and {@code purge} of a filter that is kept. */
@SuppressWarnings("try") // A lock is only held.
class InspectionIT {
    private static final String UUID = "123e4567-e89b-12d3-a456-426614174000";

    @AutoClose
    private static Rig rig;

    private static DaemonProcess daemon;
    private static Operator operator;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 5_000);
        rig.createTable("busy", 20_000);
        rig.database.execute(
                "CREATE TABLE typed (huge DECIMAL(30,0), name VARCHAR(20) COLLATE utf8mb4_general_ci, uid UUID,"
                        + " packed BINARY(16), raw VARBINARY(9))",
                "INSERT INTO typed VALUES (-99999999999999999999, '@Zoë', '" + UUID
                        + "', x'12d3e89b123e4567a456426614174000', x'00ff27')");
        DaemonProcess.Builder settings = rig.daemonFor("posts", "busy")
                // Its 11 MiB are more than this heap spares for a copy.
                .filter("wide", "posts", "id")
                .set("bloomgate.filters.wide.capacity", "5000000")
                .environment("JAVA_OPTS", "-Xmx160m");
        List.of("huge", "name", "uid", "packed", "raw").forEach(column -> settings.filter(column, "typed", column));
        rig.start(settings);
        daemon = rig.daemon();
        operator = new Operator(rig);
    }

    @Test
    void verifyFindsARowThatWasNotLoggedAndTheFilterIsRebuilt() {
        operator.writeUnlogged("INSERT INTO posts VALUES (7, 'unlogged')");
        ChildProcess verify = daemon.command("verify", "--json", "--detailed-exit-codes");

        assertThat(verify.awaitExit()).isEqualTo(3);
        assertThat(json(verify.log()).path("filters"))
                .filteredOn(filter -> filter.path("missing").asLong() > 0)
                .extracting(filter -> filter.path("filter").asText() + " lacks " + filter.path("missing") + " in "
                        + filter.path("passes"))
                .containsExactly("posts lacks 1 in 1", "wide lacks 1 in 2");
        assertPresentOnceTrusted("posts", "7");
        assertPresentOnceTrusted("wide", "7");
    }

    @Test
    void soDoesExplain() {
        operator.writeUnlogged("INSERT INTO busy VALUES (7, 'unlogged')");
        ChildProcess explain = daemon.command("explain", "busy", "7");

        assertThat(explain.awaitExit()).isOne();
        assertThat(explain.log()).contains("the filter denies it", "has a row with this key", "not trusted");
        assertPresentOnceTrusted("busy", "7");
    }

    private static void assertPresentOnceTrusted(String filter, String key) {
        daemon.awaitReady();
        assertThat(operator.post("/explain/" + filter, key).path("verdict").asText())
                .isEqualTo("present");
    }

    @Test
    void verifyReadsTheBitsInRedisAndNotTheDaemonsOwn() {
        KeyHash key = KeyHash.of(IntegerKey.encode(42));
        Layout layout = new Layout("posts");
        Shape shape = Shape.parse(rig.redis().commands().hget(layout.state(key.partition()), "shape"));
        rig.redis().commands().setbit(layout.segment(key.partition(), shape.segment(key)), shape.bit(key, 3), 0);

        ChildProcess verify = daemon.command("verify", "posts");

        assertThat(verify.awaitExit()).isOne();
        assertThat(verify.log()).containsPattern("posts: Redis LACKS \\d keys").contains("not trusted", "\"42\"");
        daemon.awaitReady();
        assertThat(operator.post("/verify/posts", "").path("missing").asLong()).isZero();
    }

    @Test
    void verifyIsNotAlarmedByWritesAndRebuildsMeanwhile() {
        AtomicBoolean stopping = new AtomicBoolean();
        CompletableFuture<Void> churn = CompletableFuture.runAsync(() -> {
            for (long from = 100_000; !stopping.get(); from += 50) {
                rig.write("INSERT INTO busy SELECT seq, '' FROM seq_" + from + "_to_" + (from + 49));
                rig.write("DELETE FROM busy WHERE id BETWEEN 100000 AND " + (from - 1));
                if (from % 1000 == 0) {
                    operator.post("/rebuild/busy", "");
                }
            }
        });
        try {
            long rebuilds = daemon.status("busy").path("rebuilds").asLong();
            while (daemon.status("busy").path("rebuilds").asLong() < rebuilds + 5 && !churn.isDone()) {
                JsonNode found = operator.post("/verify/busy", "");
                assertThat(found.path("missing").asLong()).isZero();
                assertThat(found.path("rows").asLong()).isGreaterThanOrEqualTo(20_000);
            }
        } finally {
            stopping.set(true);
        }
        churn.join();
    }

    @Test
    void verifyAsksAgainAboutRowsThatAreNewerThanItsCopy() throws SQLException {
        CompletableFuture<JsonNode> verify;
        try (Connection lock = operator.lock("busy");
                Statement writer = lock.createStatement()) {
            verify = CompletableFuture.supplyAsync(() -> operator.post("/verify/busy", ""));
            operator.awaitScanHeldUpBy("busy");
            assertThat(operator.refusalOf("/verify/posts", "")).contains("Another verify is running");
            writer.execute(Operator.insert("busy", 50_001, 62_000));
        }

        assertThat(verify.join().path("missing").asLong()).isZero();
        assertThat(verify.join().path("rows").asLong()).isGreaterThanOrEqualTo(32_000);
    }

    @Test
    void verifyEndsWithItsCommand() throws SQLException {
        try (Connection lock = operator.lock("busy")) {
            ChildProcess verify = daemon.command("verify", "busy");
            verify.await("it shows progress", () -> verify.log().contains("rows scanned"));

            verify.terminate();

            Patient.await("the daemon has given it up")
                    .until(() -> json(daemon.http().get("/verify/busy").body())
                                    .path("expected")
                                    .asLong()
                            == 0);
        }
        Patient.await("another may run").untilAsserted(() -> operator.post("/verify/posts", ""));
    }

    @ParameterizedTest
    @CsvSource({
        "posts, 2, present",
        "posts, -2, absent",
        "huge, -99999999999999999999, present",
        "huge, 1, absent",
        "name, '@ZOE  ', present",
        "name, 'x'' OR ''1''=''1', absent",
        "name, '', absent",
        "uid, " + UUID + ", present",
        "uid, 123e4567e89b12d3a456426614174001, absent",
        "packed, " + UUID + ", present",
        "packed, 0x12d3e89b123e4567a456426614174000, present",
        "raw, 0x00FF27, present",
        "raw, text, absent"
    })
    void explainTakesEveryKeyType(String filter, String key, String verdict) {
        JsonNode found = operator.post("/explain/" + filter, key);

        assertThat(found.path("verdict").asText()).as(found.toString()).isEqualTo(verdict);
        assertThat(found.path("key").asText()).isEqualTo(key);
    }

    @Test
    void explainSaysWhatIsWrongWithAKey() {
        assertThat(operator.refusalOf("/explain/posts", "1 OR 1")).contains("whole numbers");
        assertThat(operator.refusalOf("/explain/uid", "123")).contains("UUIDs");
        assertThat(operator.refusalOf("/explain/raw", "0xabc")).contains("two hexadecimal digits");
        assertThat(operator.refusalOf("/explain/name", "x".repeat(20_000))).contains("at most 16384 bytes");
    }

    @Test
    void explainTakesAKeyThatLooksLikeAnArgumentFile() {
        String key = "@" + daemon.configFile();

        assertThat(json(daemon.command("explain", "name", key, "--json").awaitSuccess())
                        .path("key")
                        .asText())
                .isEqualTo(key);
    }

    @Test
    void explainDescribesEntriesAndShowsNoValue() {
        rig.write("DELETE FROM posts WHERE id = 102");
        operator.post("/explain/posts", "102");
        rig.awaitSettled("posts", 100);
        rig.awaitSettled("posts", 102);
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            GatedCache<Long, String> cache =
                    Patient.cache(gate, "pages").filter("posts").build(rig.titles("posts"));
            Patient.await("both have entries").untilAsserted(() -> {
                cache.getAll(List.of(100L, 102L));
                assertThat(operator.post("/explain/posts", "100").toString())
                        .contains("cache pages", "holds a value of 6 bytes")
                        .containsPattern("loaded \\d{1,3} s ago")
                        .doesNotContain("seeded");
                assertThat(operator.post("/explain/posts", "102").toString())
                        .contains("false-positive", "remembers that there is no row");
            });
        }

        operator.writeUnlogged("INSERT INTO posts VALUES (102, 'seeded')");
        assertThat(operator.post("/explain/posts", "102").toString()).contains("\"missing\"", "marked as not found");
    }

    @Test
    void explainDropsOneKeyFromRedisAndFromNearCaches() {
        rig.awaitSettled("busy", 300);
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            GatedCache<Long, String> cache =
                    Patient.cache(gate, "pages").filter("busy").build(rig.titles("busy"));
            Patient.awaitNearHit(cache, 300);
            operator.writeUnlogged("UPDATE busy SET title = 'unlogged' WHERE id = 300");

            JsonNode found = json(
                    daemon.command("explain", "busy", "300", "--drop", "--json").awaitSuccess());

            assertThat(found.path("verdict").asText()).isEqualTo("present");
            assertThat(found.path("dropped").asText()).contains("were dropped");
            assertThat(cache.get(300L)).contains("unlogged");
        }
    }

    @Test
    void purgeDropsEveryEntryAndTheShieldStaysUp() {
        rig.awaitSettled("posts", 200);
        String state = new Layout("posts").state(0);
        List<?> bits = rig.redis().commands().hmget(state, "epoch", "generation");
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            GatedCache<Long, String> cache =
                    Patient.cache(gate, "pages").filter("posts").build(rig.titles("posts"));
            Patient.cache(gate, "pages")
                    .filter("wide")
                    .build(rig.titles("posts"))
                    .get(200L);
            LongStream.range(1_000, 1_100).forEach(row -> cache.get(2 * row));
            Patient.awaitNearHit(cache, 200);
            operator.writeUnlogged("UPDATE posts SET title = 'unlogged' WHERE id = 200");
            assertThat(cache.get(200L)).contains("seeded");

            assertThat(daemon.command("purge", "posts").awaitSuccess()).containsPattern("entries of 10\\d keys");

            assertThat(rig.redis().commands().keys("*{posts:*}:row:*")).isEmpty();
            assertThat(rig.redis().commands().keys("*{wide:*}:row:*")).hasSize(1);
            Patient.await("the near cache has heard")
                    .untilAsserted(() -> assertThat(cache.get(200L)).contains("unlogged"));
        }
        assertThat(rig.redis().commands().hmget(state, "epoch", "generation")).isEqualTo(bits);
        assertThat(operator.post("/explain/posts", "-2").path("verdict").asText())
                .isEqualTo("absent");
    }
}
