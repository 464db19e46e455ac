package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** Two daemons with one configuration. */
@TestInstance(Lifecycle.PER_CLASS)
class StandbyIT {
    private final RedisServer redis = RedisServer.start();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(redis).start();

    private final Service service = new Service(rig);

    private DaemonProcess leader = rig.start(rig.daemonFor("posts"));
    private DaemonProcess standby = rig.start(rig.daemonFor("posts"));

    @BeforeEach
    void oneLeadsAndOneStandsBy() {
        for (DaemonProcess daemon : List.of(leader, standby)) {
            (daemon.process().isAlive() ? daemon : daemon.startAgain()).awaitReady();
        }
        Patient.await().until(() -> !role(leader).equals(role(standby)));
        if (role(standby).equals("leader")) {
            DaemonProcess former = leader;
            leader = standby;
            standby = former;
        }
        awaitCopy();
    }

    @Test
    void takesOverOnSigtermWithoutWaitingForTheLease() {
        try (Drill drill = new Drill(service, "takeover after SIGTERM")) {
            drill.awaitCheckpoint();
            String lease = service.keyspace.layout().leader();
            String holder = redis.commands().get(lease);
            leader.process().terminate();
            assertThat(redis.commands().get(lease)).isNotEqualTo(holder);
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
            assertThat(role(standby)).isEqualTo("leader");
        }
    }

    @Test
    void takesOverWhileTheTableIsLocked() throws SQLException {
        try (Connection connection = rig.database.connect();
                Statement lock = connection.createStatement()) {
            lock.execute("LOCK TABLES posts WRITE");
            leader.process().terminate();
            Patient.await()
                    .untilAsserted(() -> assertThat(
                                    standby.status("posts").path("state").asText())
                            .isEqualTo("serving"));
        }
    }

    @Test
    void takesOverFromAKilledLeader() {
        try (Drill drill = new Drill(service, "takeover after a kill")) {
            drill.awaitCheckpoint();
            leader.process().kill();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
            assertThat(role(standby)).isEqualTo("leader");
        }
    }

    @Test
    void aFrozenLeaderThatWakesDoesNoHarm() {
        try (Drill drill = new Drill(service, "takeover from a frozen leader")) {
            drill.awaitCheckpoint();
            List<String> epochs;
            leader.process().freeze();
            try {
                drill.writeAfterFault();
                drill.assertRecoversWithNoScan();
                epochs = service.keyspace.states("epoch");
                // Had the daemons one server id, the database would have closed the first one's stream.
                assertThat(streams()).hasSizeGreaterThanOrEqualTo(2);
            } finally {
                leader.process().thaw();
            }
            Patient.await().until(() -> role(leader).equals("standby"));
            drill.assertNoFalseAbsent();
            service.reader.awaitShield();
            assertThat(service.keyspace.states("epoch")).isEqualTo(epochs);
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void readsNoRowToTakeOverEvenAfterTheLeaderHasRebuilt() {
        leader.forceRebuild("posts");
        try (Drill drill = new Drill(service, "takeover after a rebuild")) {
            leader.process().kill();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
            assertThat(standby.status("posts").path("history")).isEmpty();
            assertThat(standby.status("posts").at("/lastRebuild/rows").asLong()).isPositive();
        }
    }

    @Test
    void takesOverFromItsOwnCopyWhenRedisAndTheLeaderGoTogether() {
        try (Drill drill = new Drill(service, "leader killed and Redis flushed")) {
            leader.process().kill();
            redis.commands().flushall();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
        }
    }

    @Test
    void doesNotTrustItsCopyIfTheLeaderHadFoundThatItLacksAKey() {
        long unlogged = Posts.unusedId();
        rig.database.execute("SET sql_log_bin = 0", "INSERT INTO posts (id, body) VALUES (" + unlogged + ", 'first')");
        standby.process().freeze();
        try {
            // Redis has no room, so the rebuild that this begins is refused.
            redis.commands().configSet("maxmemory", "1");
            leader.http().send("POST", "/explain/posts", Long.toString(unlogged));
            Patient.await()
                    .until(() -> Set.copyOf(service.keyspace.states("whole")).equals(Set.of("-")));
            leader.process().kill();
        } finally {
            redis.commands().configSet("maxmemory", "0");
            standby.process().thaw();
        }

        standby.awaitLog("needs a scan: the last leader did not trust");
        service.reader.awaitShield();
        assertThat(standby.http()
                        .send("POST", "/explain/posts", Long.toString(unlogged))
                        .body())
                .contains("present");
    }

    @Test
    void aLeaderThatIsCutOffFromTheDatabaseYields() {
        leader.process().terminate();
        standby.process().terminate();
        TcpProxy way = TcpProxy.to(rig.database.port());
        DaemonProcess remote = rig.start(
                rig.daemonFor("posts").set("quarkus.datasource.jdbc.url", rig.database.jdbcUrlVia(way.port())));
        try (way) {
            standby.startAgain().awaitReady();
            assertThat(role(remote)).isEqualTo("leader");
            try (Drill drill = new Drill(service, "takeover from a leader that is cut off")) {
                drill.awaitCheckpoint();
                way.goSilent();
                drill.writeAfterFault();
                drill.assertRecoversWithNoScan();
                drill.assertCacheIsWarm();
            }
            assertThat(role(standby)).isEqualTo("leader");
            Patient.await().until(() -> role(remote).equals("standby") && !remote.isReady());
        } finally {
            remote.process().kill();
        }
    }

    @Test
    void aFlushLeavesTheRepairToTheLeader() {
        try (Drill drill = new Drill(service, "Redis flushed under two daemons")) {
            drill.write();
            redis.commands().flushall();
            drill.assertRecoversWithNoScan();
            assertThat(role(standby)).isEqualTo("standby");
        }
    }

    private void awaitCopy() {
        Patient.await()
                .until(() -> standby.isReady() && !standby.status("posts").hasNonNull("reason"));
    }

    /** The ids of the connections that read the binlog. */
    private List<Long> streams() {
        return rig
                .database
                .query("SELECT id FROM information_schema.processlist WHERE command = 'Binlog Dump'")
                .stream()
                .map(row -> Long.valueOf(row.get("id")))
                .toList();
    }

    private static String role(DaemonProcess daemon) {
        return daemon.status().path("role").asText();
    }
}
