package io.bloomgate.e2e.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Loader;
import io.bloomgate.sdk.ValueType;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A cache and its filter disagree, and no real row may be called absent for long. */
class DoubtIT {
    private static final int FLOOD = 100;

    @AutoClose
    private static Rig rig;

    private static DaemonProcess daemon;

    @AutoClose
    private final Bloomgate gate =
            Patient.gate(rig.redis()).unconfirmedLoadsPerSecond(100_000).connect();

    @AutoClose
    private final Bloomgate otherProcess = Patient.gate(rig.redis()).connect();

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("authors", 10);
        rig.createTable("posts", 500);
        rig.createTable("links_0", 10);
        rig.createTable("elsewhere", 500);
        rig.createTable("restored", 10);
        rig.start(rig.daemonFor("authors", "restored").filter("links", "links_*", "id"));
        daemon = rig.daemon();
    }

    @Test
    void aCacheThatNamesTheWrongFilterStopsRejectingEverywhereUntilThatIsMended() {
        AtomicReference<Loader<Long, String>> loader = new AtomicReference<>(rig.titles("posts"));
        GatedCache<Long, String> here =
                cache(gate, "pages", "authors", id -> loader.get().load(id));
        GatedCache<Long, String> there =
                cache(otherProcess, "pages", "authors", id -> loader.get().load(id));
        GatedCache<Long, String> sound = cache(gate, "names", "authors", rig.titles("authors"));
        awaitShield(there);
        awaitShield(sound);

        assertFindsEach(here, 100, 300);
        daemon.awaitLog("Cache 'pages' rejects nothing");
        assertThat(there.getAll(evenIds(302, 1000))).hasSize(350);

        assertThat(List.of(gate, otherProcess))
                .allSatisfy(process -> assertThat(process.health().doubtedCaches())
                        .containsOnlyKeys("pages")
                        .hasEntrySatisfying("pages", why -> assertThat(why).contains("filter 'authors'")));
        assertThat(daemon.log()).contains("is not in blog.authors.id", "names the right filter");
        assertThat(daemon.http().get("/q/health/ready").body()).contains("doubted cache pages", "\"UP\"");
        ChildProcess status = daemon.command("status", "--detailed-exit-codes");
        assertThat(status.awaitExit()).isEqualTo(3);
        assertThat(status.log()).contains("Cache 'pages' rejects nothing", "The key: \"100\"");
        awaitShield(sound);
        assertThat(daemon.status("authors").path("rebuilds").asLong()).isOne();

        loader.set(rig.titles("authors"));
        awaitShield(here);
        awaitShield(there);
        assertThat(doubted("authors")).isEmpty();
    }

    @Test
    void aBatchThatProvesTheFilterWrongLosesNoRow() {
        GatedCache<Long, String> fresh = cache(gate, "fresh-batch", "restored", rig.titles("posts"));
        assertThat(fresh.getAll(evenIds(400, 598))).hasSize(100);

        GatedCache<Long, String> old = cache(otherProcess, "old-batch", "restored", rig.titles("posts"));
        awaitShield(old);
        Patient.await("a spot check meets a row").until(() -> {
            int found = old.getAll(evenIds(400, 598)).size();
            assertThat(found).isIn(0, 100);
            return found == 100;
        });
    }

    @Test
    void aShardThatTheFilterLacksIsLoadedUntilItJoins() {
        AtomicReference<String> shard = new AtomicReference<>("elsewhere");
        GatedCache<Long, String> links = cache(
                gate,
                "links",
                "links",
                id -> rig.<Long>titles(id <= 20 ? "links_0" : shard.get()).load(id));

        assertFindsEach(links, 2, 200);
        Patient.await("the daemon knows").until(() -> !doubted("links").isEmpty());

        rig.write("CREATE TABLE links_1 LIKE elsewhere");
        rig.write("INSERT INTO links_1 SELECT * FROM elsewhere");
        shard.set("links_1");
        awaitShield(links);
        assertThat(doubted("links")).isEmpty();
    }

    @Test
    void neitherAnEmptyListNorANewRowTripsAnything() {
        GatedCache<Long, List<String>> comments = gate.cache("comments", Long.class, new ValueType<List<String>>() {})
                .filter("authors")
                .build(id -> Optional.of(List.of()));
        GatedCache<Long, String> racing = cache(gate, "racing", "authors", id -> {
            rig.write("INSERT INTO authors VALUES (" + id + ", 'just in time')");
            return rig.<Long>titles("authors").load(id);
        });

        for (long id : Posts.unusedIds(FLOOD)) {
            comments.get(id);
            racing.get(id);
        }

        for (GatedCache<Long, ?> cache : List.of(comments, racing)) {
            assertThat(cache.stats().count(Event.SPOT_CHECK)).isPositive();
            assertThat(cache.stats().count(Event.REJECTION)).isPositive();
            assertThat(cache.stats().count(Event.WRONG_REJECTION)).isZero();
        }
        assertThat(gate.health().doubtedCaches()).isEmpty();
    }

    @Test
    void aFilterThatLacksKeysIsNotTrustedThoughACancelHoldsRebuildsBack() throws SQLException {
        GatedCache<Long, String> finder = cache(gate, "finder", "restored", rig.titles("restored"));
        GatedCache<Long, String> bystander = cache(gate, "bystander", "restored", rig.titles("restored"));
        awaitShield(bystander);
        cancelARebuildOf("restored");

        rig.database.execute("SET sql_log_bin = 0", "INSERT INTO restored SELECT seq, '' FROM seq_100_to_178_step_2");
        assertThat(finder.get(100L)).isPresent();
        daemon.awaitLog("Filter 'restored' is not trusted until it has been rebuilt");

        assertFindsEach(bystander, 102, 178);
        awaitShield(finder);
        assertThat(daemon.status("restored").path("lastRebuild").path("cause").asText())
                .isEqualTo("drift");
    }

    /** A lock keeps the scan running until the cancel has arrived, which a second, waiting rebuild shows by failing. */
    private static void cancelARebuildOf(String filter) throws SQLException {
        CompletableFuture<String> cancel;
        try (Connection lock = rig.database.connect();
                Statement session = lock.createStatement()) {
            session.execute("LOCK TABLES " + filter + " WRITE");
            CompletableFuture.runAsync(() -> daemon.http().send("POST", "/rebuild/" + filter, ""));
            Patient.await("it scans").until(() -> daemon.status(filter).hasNonNull("scan"));
            ChildProcess waiting = daemon.command("rebuild", filter);
            waiting.await("it waits", () -> waiting.log().contains(filter + ": "));
            cancel = CompletableFuture.supplyAsync(
                    () -> daemon.http().send("POST", "/cancel/" + filter, "").body());
            assertThat(waiting.awaitExit()).isOne();
        }
        assertThat(cancel.join()).contains("\"cancelled\":true");
    }

    private static JsonNode doubted(String filter) {
        return daemon.status(filter).path("doubtedCaches");
    }

    private static GatedCache<Long, String> cache(
            Bloomgate process, String name, String filter, Loader<Long, String> loader) {
        return Patient.cache(process, name).filter(filter).build(loader);
    }

    private static List<Long> evenIds(long first, long last) {
        return LongStream.rangeClosed(first / 2, last / 2)
                .mapToObj(half -> 2 * half)
                .toList();
    }

    private static void assertFindsEach(GatedCache<Long, String> cache, long first, long last) {
        assertThat(evenIds(first, last)).allMatch(id -> cache.get(id).isPresent());
    }

    private static void awaitShield(GatedCache<Long, String> cache) {
        Patient.await("absent keys are rejected").until(() -> {
            long before = cache.stats().count(Event.REJECTION);
            SdkCases.flood(cache, FLOOD);
            return cache.stats().count(Event.REJECTION) - before >= FLOOD - 1;
        });
    }
}
