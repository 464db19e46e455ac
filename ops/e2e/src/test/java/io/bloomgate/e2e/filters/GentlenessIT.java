package io.bloomgate.e2e.filters;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What rebuilds and large transactions cost the servers. */
class GentlenessIT {
    private static final int ROWS = 40_000;
    private static final int ROWS_PER_SECOND = 20_000;
    private static final int BUSY_THREADS = 6;

    private static Rig rig;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", ROWS);
        rig.createTable("imports", 1);
        rig.database.execute("CREATE TABLE comments (id BIGINT PRIMARY KEY, post BIGINT, KEY (post))");
        rig.start(rig.daemonFor("posts", "imports")
                .filter("comments", "comments", "post")
                .set("bloomgate.filters.imports.capacity", "1000000")
                .set("bloomgate.rebuild-rows-per-second", String.valueOf(ROWS_PER_SECOND))
                .set("bloomgate.rebuild-busy-threads", String.valueOf(BUSY_THREADS)));
    }

    @AfterAll
    static void stop() throws SQLException {
        rig.close();
    }

    @Test
    void aRebuildKeepsUnderTheCapAndReadsAUniqueKeyOnce() {
        long before = rig.database.globalStatus("Handler_read_next");
        rig.daemon().forceRebuild("posts");

        assertThat(rig.database.globalStatus("Handler_read_next") - before).isBetween(ROWS * 9L / 10, ROWS * 11L / 10);
        // The cap saves up a second's worth, and a step is paid for after it.
        assertThat(rig.daemon()
                        .status("posts")
                        .path("lastRebuild")
                        .path("millis")
                        .asLong())
                .isGreaterThan(1000L * (ROWS - ROWS_PER_SECOND * 12 / 10) / ROWS_PER_SECOND);
    }

    @Test
    void aRebuildGivesWayToABusyServerAndThenFinishes() throws SQLException {
        List<CompletableFuture<Void>> waiting;
        ChildProcess rebuild;
        try (Connection holder = rig.database.connect();
                Statement lock = holder.createStatement()) {
            lock.execute("SELECT GET_LOCK('busy', 0)");
            waiting = Stream.generate(() -> CompletableFuture.runAsync(
                            () -> rig.database.execute("SELECT GET_LOCK('busy', 600)"),
                            task -> new Thread(task).start()))
                    .limit(BUSY_THREADS + 1)
                    .toList();
            Patient.await("the server is busy")
                    .until(() -> rig.database.globalStatus("Threads_running") > BUSY_THREADS + 1);

            rebuild = rig.daemon().command("rebuild", "posts");
            Patient.await("the scan gives way")
                    .until(() -> rig.daemon()
                            .status("posts")
                            .path("scan")
                            .path("yielding")
                            .asBoolean());
        }
        waiting.forEach(CompletableFuture::join);

        assertThat(rebuild.awaitSuccess()).contains("40,000 rows");
    }

    @Test
    void aHiddenRowOutlivesAVisibleOneOfTheSameKey() {
        rig.write("INSERT INTO comments VALUES (1, 7)");
        rig.database.execute(
                "XA START 'late'", "INSERT INTO comments VALUES (2, 7)", "XA END 'late'", "XA PREPARE 'late'");
        rig.daemon().forceRebuild("comments");
        rig.write("DELETE FROM comments WHERE id = 1");
        rig.daemon().forceRebuild("comments");
        rig.write("XA COMMIT 'late'");

        assertThat(new StoredBits(rig.redis(), "comments").mightContain(7)).isTrue();
    }

    @Test
    void aLargeTransactionSetsEveryBitAndEvicts() {
        int rows = 200_000;
        try (Bloomgate gate = Patient.gate(rig.redis()).connect()) {
            GatedCache<Long, String> cache =
                    Patient.cache(gate, "imports").filter("imports").build(rig.titles("imports"));
            rig.awaitSettled("imports", 2);
            assertThat(cache.get(2L)).contains("seeded");

            rig.database.execute(
                    "BEGIN",
                    "UPDATE imports SET title = 'edited'",
                    "INSERT INTO imports SELECT seq, 'new' FROM seq_3_to_" + rows,
                    "COMMIT");
            Patient.await("a fence has passed").until(() -> !cache.mightExist(-1L));
            // That was a fence for keys, which a large transaction's evictions may follow.
            Patient.await("the value is evicted").until(() -> cache.get(2L).equals(Optional.of("edited")));
        }
        StoredBits bits = new StoredBits(rig.redis(), "imports");
        assertThat(LongStream.rangeClosed(2, rows).filter(key -> !bits.mightContain(key)))
                .isEmpty();
        JsonNode status = rig.daemon().status("imports");
        assertThat(List.of(
                        status.path("rebuilds").asLong(), status.path("repairs").asLong()))
                .containsExactly(1L, 0L);
    }
}
