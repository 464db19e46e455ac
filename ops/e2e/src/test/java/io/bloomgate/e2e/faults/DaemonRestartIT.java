package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.lettuce.core.AclSetuserArgs;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** The only daemon goes away and comes back. */
@TestInstance(Lifecycle.PER_CLASS)
class DaemonRestartIT {
    private final RedisServer redis = RedisServer.start();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(redis).start();

    private final Service service = new Service(rig);

    private final DaemonProcess daemon = rig.start(rig.daemonFor("posts"));

    @Test
    void stoppedAfterDdlAndAQuietSpell() {
        rig.database.execute("ALTER TABLE posts ADD COLUMN views INT");
        try (Drill drill = new Drill(service, "daemon restarted")) {
            drill.awaitCheckpoint();
            rig.database.execute("CREATE TABLE unrelated (id INT)", "FLUSH BINARY LOGS");
            daemon.process().terminate();
            drill.write();
            daemon.startAgain();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void killedWhileItsScanWaits() throws SQLException {
        try (Drill drill = new Drill(service, "daemon killed in a scan")) {
            drill.awaitCheckpoint();
            try (Connection connection = rig.database.connect();
                    Statement lock = connection.createStatement()) {
                lock.execute("LOCK TABLES posts WRITE");
                CompletableFuture<?> rebuild = requestRebuild();
                Patient.await().until(() -> daemon.status("posts").path("scan").isObject());
                daemon.process().kill();
                assertThat(rebuild).failsWithin(ChildProcess.PATIENCE);
            }
            drill.write();
            daemon.startAgain();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void killedWithHalfOfThePartitionsSwitched() {
        try (Drill drill = new Drill(service, "daemon killed in a switch")) {
            drill.awaitCheckpoint();
            allowKeys(
                    "*:state",
                    "*:unsettled",
                    "*:rested",
                    "*:bits:*",
                    "*:row:*",
                    "*:leader",
                    "*:owner",
                    "*[02468]}:staged:*");
            try {
                CompletableFuture<?> rebuild = requestRebuild();
                Patient.await()
                        .until(() -> Set.copyOf(service.keyspace.states("generation"))
                                        .size()
                                == 2);
                service.reader.awaitShield();
                daemon.process().kill();
                Patient.await().until(rebuild::isDone);
            } finally {
                allowKeys("*");
            }
            drill.write();
            daemon.startAgain();
            drill.assertRecovers();
            drill.assertCacheIsWarm();
            assertThat(Set.copyOf(service.keyspace.states("generation"))).hasSize(1);
            assertThat(daemon.log()).contains("needs a scan: the bits in Redis are of two builds");
        }
    }

    @Test
    void frozenPastItsLease() {
        try (Drill drill = new Drill(service, "daemon frozen")) {
            drill.awaitCheckpoint();
            daemon.process().freeze();
            try {
                drill.write();
                Patient.await()
                        .until(() ->
                                !service.keyspace.has(service.keyspace.layout().leader()));
            } finally {
                daemon.process().thaw();
            }
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    /** Nobody remembers the evictions, so the checkpoint that rolled back with the entries must bring them again. */
    @Test
    void killedTogetherWithARedisThatRollsBack() {
        try (Drill drill = new Drill(service, "daemon killed and Redis rolled back")) {
            drill.awaitCheckpoint();
            redis.save();
            drill.writeThrough();
            daemon.process().kill();
            redis.kill();
            daemon.startAgain();
            Patient.await()
                    .ignoreExceptions()
                    .until(() -> daemon.status().path("problem").asText().contains("Redis"));
            redis.restartFromDump();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void downUntilTheChangesHaveLeftTheBinlog() {
        try (Drill drill = new Drill(service, "daemon restarted with nothing to replay from")) {
            daemon.process().terminate();
            drill.write();
            rig.database.execute("RESET MASTER TO 1000");
            daemon.startAgain();
            drill.assertRecovers();
            assertThat(daemon.log()).contains("needs a scan: the binlog since");
        }
    }

    @Test
    void downWhileRedisLosesASegment() {
        try (Drill drill = new Drill(service, "daemon restarted with a segment lost")) {
            daemon.process().terminate();
            drill.write();
            redis.commands()
                    .del(service.keyspace
                            .layout()
                            .segment(Posts.hash(drill.edited).partition(), 0));
            daemon.startAgain();
            drill.assertRecovers();
            assertThat(daemon.log()).contains("needs a scan: the bits in Redis could not all be read");
        }
    }

    /** A spell with the binlog off leaves no other trace than the restart. */
    @Test
    void downWhileTheDatabaseIsRestarted() {
        long unlogged = Posts.unusedId();
        daemon.process().terminate();
        rig.database.execute("SET sql_log_bin = 0", "INSERT INTO posts (id, body) VALUES (" + unlogged + ", 'first')");
        rig.database.restart();

        daemon.startAgain().awaitReady();

        assertThat(daemon.http()
                        .send("POST", "/explain/posts", Long.toString(unlogged))
                        .body())
                .contains("present");
        assertThat(daemon.log()).contains("the database was restarted while no daemon followed it");
    }

    /** MariaDB's default keeps what a replica applies out of its binlog. */
    @Test
    void downWhileTheServerIsAReplica() {
        try (Rig own = Rig.on(Flavour.MARIADB)
                .databaseOptions("--skip-log-slave-updates")
                .start()) {
            Database database = own.database;
            Posts.create(database, "posts");
            DaemonProcess lone = own.start(own.daemonWithDefaults().filter("posts", "posts", "id"));
            lone.process().terminate();
            long replicated = Posts.unusedId();
            database.execute(
                    "SET sql_log_bin = 0",
                    "INSERT INTO posts (id, body) VALUES (" + replicated + ", 'first')",
                    "SET GLOBAL gtid_slave_pos = '7-7-7'");

            lone.startAgain().awaitReady();

            assertThat(lone.http()
                            .send("POST", "/explain/posts", Long.toString(replicated))
                            .body())
                    .contains("present");
        }
    }

    @Test
    void restartedWithAnotherTableAndThenAnotherCapacity() {
        rig.database.execute("CREATE TABLE archive LIKE posts", "INSERT INTO archive (id, body) VALUES (-7, 'first')");
        daemon.process().terminate();
        DaemonProcess.Builder wider = rig.daemonFor("posts").filter("posts", "posts, archive", "id");
        DaemonProcess changed = rig.start(wider);
        changed.awaitLog("was built from");
        service.reader.awaitShield();
        String found = changed.http().send("POST", "/explain/posts", "-7").body();
        changed.process().terminate();
        DaemonProcess larger = rig.start(wider.set("bloomgate.filters.posts.capacity", "500000"));
        Patient.await().until(() -> larger.status("posts").path("capacity").asLong() == 500_000);
        larger.process().terminate();
        daemon.startAgain().awaitReady();

        assertThat(changed.log()).contains("needs a scan: its tables or columns");
        assertThat(found).contains("present");
        assertThat(larger.log()).contains("and no scan");
    }

    private CompletableFuture<?> requestRebuild() {
        return CompletableFuture.runAsync(() -> daemon.http().send("POST", "/rebuild/posts", ""));
    }

    private void allowKeys(String... patterns) {
        AclSetuserArgs rules = AclSetuserArgs.Builder.resetKeys();
        List.of(patterns).forEach(rules::keyPattern);
        redis.commands().aclSetuser("default", rules);
    }
}
