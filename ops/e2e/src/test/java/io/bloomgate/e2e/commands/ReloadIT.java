package io.bloomgate.e2e.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** One leader and one standby go through a series of reloads, while a filter that none of them changes is read. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ReloadIT {
    private static final String JOINS = "bloomgate.filters.posts.joins";
    private static final String DIFFER = "The daemons' settings differ";

    private final AtomicBoolean isReading = new AtomicBoolean(true);
    private final AtomicLong postLoads = new AtomicLong();
    private final AtomicLong userLoads = new AtomicLong();
    private Rig rig;
    private HikariDataSource pool;
    private DaemonProcess leader;
    private DaemonProcess standby;
    private Bloomgate gate;
    private GatedCache<Long, String> posts;
    private GatedCache<Long, String> users;
    private CompletableFuture<Void> reads;

    @BeforeAll
    void start() {
        rig = new Rig(Flavour.MARIADB);
        Stream.of("posts", "users", "tags", "notes", "stamps").forEach(table -> rig.createTable(table, 10));
        DaemonProcess.Builder settings = rig.daemonFor("posts", "users").set(JOINS, "notes.id=posts.id");
        leader = rig.start(settings);
        standby = rig.launch(settings);

        pool = rig.own(new HikariDataSource());
        pool.setJdbcUrl(rig.database.jdbcUrl() + "?sslMode=DISABLED");
        pool.setUsername("root");
        gate = rig.connect(Patient.gate(rig.redis()).loadsPerKeyPerSecond(1_000));
        DataSource watched = gate.watch(pool);
        posts = Patient.cache(gate, "posts").filter("posts").build(id -> {
            postLoads.incrementAndGet();
            return query(watched, "SELECT n.title FROM posts p JOIN notes n ON n.id = p.id WHERE p.id = ?", id);
        });
        // This value follows a whole table too, and so would end with a new leader.
        users = Patient.cache(gate, "users").filter("users").build(id -> {
            userLoads.addAndGet(id == 2 ? 1 : 0);
            return query(watched, "SELECT title FROM users WHERE id = ? AND EXISTS (SELECT 1 FROM tags)", id);
        });
        standby.awaitReady();
        rig.awaitSettled("users", 2);
        warm(users, userLoads);
        userLoads.set(0);
        reads = CompletableFuture.runAsync(this::readUsers, task -> new Thread(task).start());
    }

    private void readUsers() {
        for (long id = 1_000; isReading.get(); id += 2) {
            assertThat(users.fresh().get(2L)).contains("seeded");
            assertThat(users.get(id + 1)).isEmpty();
        }
    }

    @AfterAll
    void stop() {
        isReading.set(false);
        rig.close();
    }

    @Test
    @Order(1)
    void aBadFileIsRefusedWhole() throws IOException {
        String good = Files.readString(leader.configFile());
        edit(leader, "bloomgate.filters.tags.table", "tags", "bloomgate.filters.tags.column", "id");
        edit(leader, JOINS, "notes.post=posts.id");
        assertRefused("post", JOINS);
        edit(leader, JOINS, "notes.id=posts.id", "bloomgate.filters.tags.capacity", "many");
        assertRefused("bloomgate.filters.tags.capacity must be a whole number");
        Files.delete(leader.configFile());
        assertRefused("does not exist");

        Files.writeString(leader.configFile(), good);
        assertThat(reload(leader)).contains("\"changes\":[]");
    }

    private void assertRefused(String... causes) {
        HttpResponse<String> response = leader.http().send("POST", "/reload", "");
        assertThat(response.statusCode()).isEqualTo(409);
        assertThat(response.body()).contains(causes).contains("the running settings stay");
        assertThat(leader.status().path("filters")).hasSize(2);
    }

    @Test
    @Order(2)
    void aFilterAndAReplicaAreAddedOnceByTwoReloads() throws IOException {
        String replica = Loopback.HOST + ":" + rig.database.port();
        for (DaemonProcess daemon : List.of(standby, leader)) {
            edit(daemon, "bloomgate.filters.labels.table", "stamps", "bloomgate.filters.labels.column", "id");
            edit(daemon, "bloomgate.replicas", replica);
        }
        assertThat(reload(standby)).contains("filter labels: added");
        for (DaemonProcess daemon : List.of(standby, leader)) {
            daemon.awaitLog(DIFFER);
            assertThat(daemon.status().path("notices").toString())
                    .contains(DIFFER, "bloomgate.filters.labels, bloomgate.replicas");
        }

        CompletableFuture<String> first = CompletableFuture.supplyAsync(() -> reload(leader));
        assertThat(reload(leader) + first.join())
                .containsOnlyOnce("filter labels: added")
                .containsOnlyOnce("replica " + replica + ": added");
        leader.awaitReady();
        GatedCache<Long, String> labels =
                Patient.cache(gate, "reporting").filter("labels").build(rig.titles("stamps"));
        assertThat(labels.get(2L)).contains("seeded");
        assertThat(leader.status("labels").path("rows").asLong()).isEqualTo(10);
        assertThat(leader.status().at("/replicas/0/address").asText()).isEqualTo(replica);
        assertThat(leader.http().get("/q/metrics").body())
                .contains("bloomgate_filter_trusted{filter=\"labels\"}", "bloomgate_replica_lag_seconds{");
        Patient.await("the daemons agree")
                .until(() -> !leader.status().toString().contains(DIFFER));
    }

    @Test
    @Order(3)
    void aValueThatARemovedJoinCoveredDoesNotGoStale() throws IOException {
        warm(posts, postLoads);
        Patient.await("a reader has reported")
                .until(() -> leader.http().get("/q/metrics").body().contains("cache=\"reporting\""));
        edit(leader, JOINS, "", "bloomgate.replicas", "", "bloomgate.rebuild-busy-threads", "30");
        edit(leader, "bloomgate.filters.labels.table", null, "bloomgate.filters.labels.column", null);
        ChildProcess command = leader.command("reload");
        // Rows that are committed all through the reload are never called absent.
        for (long id = 100; command.isAlive(); id++) {
            rig.write("INSERT INTO notes VALUES (" + id + ", 'new')");
            rig.write("INSERT INTO posts VALUES (" + id + ", 'new')");
            assertThat(posts.get(id)).contains("new");
            assertThat(posts.get(2L)).contains("seeded");
        }
        assertThat(command.awaitSuccess())
                .contains("filter posts: changed joins", "filter labels: removed", ": removed\n")
                .contains("bloomgate.rebuild-busy-threads: needs a restart");

        assertThat(posts.fresh().get(2L)).contains("seeded");
        assertFollowsNote("edited");
        assertThat(leader.log()).containsOnlyOnce("Filter 'posts' was built");
        assertThat(leader.http().get("/q/metrics").body())
                .doesNotContain("filter=\"labels\"", "bloomgate_replica_lag_seconds{");
        // Its bits are still in Redis and lack this key, but no fence confirms them.
        rig.write("INSERT INTO stamps VALUES (99, 'late')");
        Bloomgate impatient = rig.connect(Patient.gate(rig.redis()).fenceWait(Duration.ofMillis(100)));
        assertThat(Patient.cache(impatient, "labels")
                        .filter("labels")
                        .build(rig.titles("stamps"))
                        .get(99L))
                .contains("late");
        Patient.await("no daemon leads the removed filter")
                .until(() -> rig.redis().commands().exists(new Layout("labels").leader()) == 0);
    }

    @Test
    @Order(4)
    void anAddedJoinEndsOldValuesAndEvictsByKey() throws IOException {
        GatedCache<Long, String> unwatched =
                Patient.cache(gate, "unwatched").filter("posts").build(rig.titles("notes"));
        rig.awaitSettled("posts", 4);
        assertThat(unwatched.get(4L)).contains("seeded");
        rig.write("UPDATE notes SET title = 'missed' WHERE id = 4");
        assertThat(unwatched.fresh().get(4L)).contains("seeded");

        edit(leader, JOINS, "posts.id->notes.id, posts.id->tags.id");
        assertThat(reload(leader)).contains("filter posts: changed joins", "\"complete\":true");
        assertThat(unwatched.fresh().get(4L)).contains("missed");

        warm(posts, postLoads);
        long before = postLoads.get();
        rig.write("UPDATE notes SET title = 'again' WHERE id = 4");
        assertThat(unwatched.fresh().get(4L)).contains("again");
        assertThat(posts.fresh().get(2L)).contains("edited");
        assertThat(postLoads).hasValue(before);
        assertThat(leader.log()).containsOnlyOnce("Filter 'posts' was built");
    }

    @Test
    @Order(5)
    void theOtherFilterHasRefusedNothingAndLostNoEntry() {
        isReading.set(false);
        reads.join();
        assertThat(userLoads).hasValue(0);
        assertThat(users.stats().count(Event.REJECTION)).isPositive();
        assertThat(users.stats().count(Event.UNCONFIRMED)).isZero();
        assertThat(leader.log()).containsOnlyOnce("Leading for").doesNotContain("ERROR");
    }

    @Test
    @Order(6)
    void aReloadIsRefusedWhileAFilterWaitsBehindALock() throws IOException, SQLException {
        edit(leader, "bloomgate.filters.posts.mode", "shadow");
        try (Connection locking = pool.getConnection();
                Statement statement = locking.createStatement()) {
            statement.execute("LOCK TABLES users WRITE");
            statement.execute("ALTER TABLE users MODIFY id BIGINT NOT NULL COMMENT 'inspect this'");
            assertRefused("Filter 'users' is behind the binlog");
            statement.execute("UNLOCK TABLES");
        }
        leader.awaitReady();
    }

    @Test
    @Order(7)
    void aStandbyWithOtherJoinsTakesOverWithNoScanOnceReadersKnow() {
        Stopwatch time = Stopwatch.createStarted();
        leader.process().terminate();
        standby.awaitLog("Filter 'posts' was taken over");
        standby.awaitReady();
        assertThat(time.elapsed()).isGreaterThan(Duration.ofMillis(3250));
        assertThat(standby.log()).contains("Filter 'posts' waits").doesNotContain("Filter 'users' waits");
        assertFollowsNote("handed over");
        assertThat(standby.log()).doesNotContain("Filter 'posts' was built", "ERROR");
    }

    private void assertFollowsNote(String title) {
        warm(posts, postLoads);
        rig.write("UPDATE notes SET title = '" + title + "' WHERE id = 2");
        assertThat(posts.fresh().get(2L)).contains(title);
    }

    /** Reads key 2 until only an eviction can explain a further load. */
    private static void warm(GatedCache<Long, String> cache, AtomicLong loads) {
        Patient.await("a fresh read is a hit").until(() -> {
            long before = loads.get();
            return cache.fresh().get(2L).isPresent() && loads.get() == before;
        });
    }

    private static String reload(DaemonProcess daemon) {
        HttpResponse<String> response = daemon.http().send("POST", "/reload", "");
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return response.body();
    }

    /** Takes keys and values in turn. A null value removes its key. */
    private static void edit(DaemonProcess daemon, String... changes) throws IOException {
        Properties settings = new Properties();
        try (Reader file = Files.newBufferedReader(daemon.configFile())) {
            settings.load(file);
        }
        for (int nth = 0; nth < changes.length; nth += 2) {
            String value = changes[nth + 1];
            settings.compute(changes[nth], (key, old) -> value);
        }
        try (Writer file = Files.newBufferedWriter(daemon.configFile())) {
            settings.store(file, null);
        }
    }

    private static Optional<String> query(DataSource source, String sql, long key) throws SQLException {
        try (Connection connection = source.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setLong(1, key);
            try (ResultSet row = statement.executeQuery()) {
                return row.next() ? Optional.of(row.getString(1)) : Optional.empty();
            }
        }
    }
}
