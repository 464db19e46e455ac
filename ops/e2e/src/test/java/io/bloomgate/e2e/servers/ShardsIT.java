package io.bloomgate.e2e.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One filter over two primaries. The second is reached through an address that can fail or move. */
class ShardsIT {
    private static final int ROWS = 1000;
    private static final AtomicLong IDS = new AtomicLong(1_000_000);

    @AutoClose
    private static Rig rig;

    private static Database second;
    private static TcpProxy toSecond;
    private static DaemonProcess daemon;
    private static GatedCache<Long, String> titles;

    @BeforeAll
    static void start() {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts_0", ROWS);
        second = withSecondShard();
        toSecond = rig.own(TcpProxy.to(second.port()));
        daemon = rig.start(rig.daemonFor()
                .filter("posts", "posts_{0..1}", "id")
                .set("bloomgate.filters.posts.joins", "comments.post_id=posts_{0..1}.id")
                .set("bloomgate.servers", Loopback.HOST + ":" + toSecond.port()));
        titles = Patient.cache(rig.connect(Patient.gate(rig.redis()).fenceWait(Duration.ofSeconds(2))), "titles")
                .filter("posts")
                .maxStaleness(Duration.ofHours(1))
                .build(ShardsIT::find);
    }

    private static Database withSecondShard() {
        Database database = rig.addDatabase();
        database.createSchema("blog");
        database.execute(
                "CREATE TABLE posts_1 (title VARCHAR(40), id BIGINT PRIMARY KEY)",
                "CREATE TABLE comments (post_id BIGINT)");
        database.seed("posts_1", LongStream.range(0, ROWS), row -> "'second', " + (2 * row + 1));
        return database;
    }

    /** The first server is asked twice, so that a row which moves there meanwhile is found. */
    private static Optional<String> find(long id) {
        return title(rig.database, "posts_0", id)
                .or(() -> title(second, "posts_1", id))
                .or(() -> title(rig.database, "posts_0", id));
    }

    private static Optional<String> title(Database server, String table, long id) {
        return server.query("SELECT title FROM " + table + " WHERE id = " + id).stream()
                .findFirst()
                .map(row -> row.get("title"));
    }

    @BeforeEach
    void awaitShield() {
        daemon.awaitReady();
        Patient.await("absent keys are rejected").until(() -> !titles.mightExist(IDS.incrementAndGet()));
    }

    @Test
    void aFenceCoversBothServers() {
        for (int nth = 0; nth < 50; nth++) {
            long id = IDS.incrementAndGet();
            assertThat(titles.exists(id)).isFalse();
            second.execute("INSERT INTO posts_1 VALUES ('new', " + id + ")");
            assertThat(titles.get(id)).contains("new");
            second.execute("UPDATE posts_1 SET title = 'edited' WHERE id = " + id);
            assertThat(titles.fresh().get(id)).contains("edited");
        }
        assertThat(daemon.command("check").awaitSuccess()).contains(Loopback.HOST + ":" + toSecond.port());
        assertThat(daemon.command("verify", "posts", "--detailed-exit-codes").awaitExit())
                .isZero();
    }

    @Test
    void aJoinedRowOnOneServerEvictsAKeyOfTheOther() {
        awaitCached(20);
        second.execute("INSERT INTO comments VALUES (20)");
        Patient.await("it is evicted").until(() -> titles.getIfPresent(20L).isEmpty());
    }

    @Test
    void aRowThatMovesIsNeverAbsentWhileRebuildsRun() {
        CompletableFuture<?> rebuilds = CompletableFuture.runAsync(() -> {
            for (int nth = 0; nth < 20; nth++) {
                assertThat(daemon.http().send("POST", "/rebuild/posts", "").statusCode())
                        .isEqualTo(200);
            }
        });
        List<Long> moved = new ArrayList<>();
        for (long id = 101; id < 2 * ROWS && !rebuilds.isDone(); id += 2) {
            rig.write("INSERT INTO posts_0 VALUES (" + id + ", 'moved')");
            second.execute("DELETE FROM posts_1 WHERE id = " + id);
            assertThat(titles.get(id)).isPresent();
            moved.add(id);
        }
        rebuilds.join();
        assertThat(moved).isNotEmpty().allMatch(titles::mightExist);
    }

    @Test
    void whileOneServerIsCutOffTheOtherStillEvictsAndNoRowIsAbsent() {
        awaitCached(10);
        long id = IDS.incrementAndGet();
        toSecond.goSilent();
        try {
            second.execute("INSERT INTO posts_1 VALUES ('unseen', " + id + ")");
            assertThat(titles.get(id)).contains("unseen");
            assertThat(titles.exists(IDS.incrementAndGet())).isFalse();
            Patient.await("the daemon has noticed").until(() -> !daemon.isReady());

            rig.write("UPDATE posts_0 SET title = 'edited' WHERE id = 10");
            Patient.await("the edit shows").until(() -> titles.get(10L).equals(Optional.of("edited")));
        } finally {
            toSecond.resume();
            toSecond.dropConnections();
        }
        awaitShield();
        assertThat(titles.mightExist(id)).isTrue();
    }

    @Test
    void aRestartedDaemonGoesOnFromBothCheckpointsWithNoScan() {
        long id = IDS.incrementAndGet();
        daemon.process().terminate();
        second.execute("INSERT INTO posts_1 VALUES ('unseen', " + id + ")");
        long read = rowsRead(rig.database) + rowsRead(second);

        daemon.startAgain();
        awaitShield();

        assertThat(titles.mightExist(id)).isTrue();
        assertThat(rowsRead(rig.database) + rowsRead(second) - read).isLessThan(ROWS);
    }

    @Test
    void aFailoverScansOnlyThatServersTables() {
        long id = IDS.incrementAndGet();
        Database next = withSecondShard();
        next.execute("INSERT INTO posts_1 VALUES ('only here', " + id + ")");
        long read = rowsRead(rig.database);

        toSecond.retarget(next.port());
        second.close();
        second = next;

        daemon.awaitLog("is not trusted until it has been rebuilt");
        awaitShield();
        assertThat(rowsRead(rig.database) - read).isLessThan(ROWS);
        assertThat(rowsRead(second)).isGreaterThan(ROWS);
        assertThat(titles.getAll(List.of(id, 2L, 3L)).values()).containsExactly("only here", "seeded", "second");
    }

    private static long rowsRead(Database server) {
        return server.globalStatus("Handler_read_next");
    }

    private static void awaitCached(long id) {
        rig.awaitSettled("posts", id);
        Patient.await("it is cached")
                .until(() ->
                        titles.get(id).isPresent() && titles.getIfPresent(id).isPresent());
    }
}
