package io.bloomgate.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.lab.DaemonProcess;
import io.bloomgate.lab.RedisServer;
import java.util.Collections;
import java.util.List;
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
    private final Rig rig = new Rig(redis);

    private DaemonProcess leader = rig.start(rig.daemon());
    private DaemonProcess standby = rig.start(rig.daemon());

    @BeforeEach
    void oneLeadsAndOneStandsBy() {
        for (DaemonProcess daemon : List.of(leader, standby)) {
            (daemon.process().isAlive() ? daemon : daemon.startAgain()).awaitReady();
        }
        Rig.await().until(() -> !role(leader).equals(role(standby)));
        if (role(standby).equals("leader")) {
            DaemonProcess former = leader;
            leader = standby;
            standby = former;
        }
    }

    @Test
    void takesOverOnSigtermWithoutWaitingForTheLease() {
        try (Drill drill = new Drill(rig, "takeover after SIGTERM")) {
            String lease = rig.keyspace.layout().leader();
            String holder = redis.commands().get(lease);
            leader.process().terminate();
            assertThat(redis.commands().get(lease)).isNotEqualTo(holder);
            drill.writeAfterFault();
            drill.assertRecovers();
            drill.assertCacheIsWarm();
            assertThat(role(standby)).isEqualTo("leader");
        }
    }

    @Test
    void takesOverFromAKilledLeader() {
        try (Drill drill = new Drill(rig, "takeover after a kill")) {
            leader.process().kill();
            drill.writeAfterFault();
            drill.assertRecovers();
            drill.assertCacheIsWarm();
            assertThat(role(standby)).isEqualTo("leader");
        }
    }

    @Test
    void aFrozenLeaderThatWakesDoesNoHarm() {
        try (Drill drill = new Drill(rig, "takeover from a frozen leader")) {
            long formerStream = Collections.max(streams());
            List<String> epochs;
            leader.process().freeze();
            try {
                drill.writeAfterFault();
                drill.assertRecovers();
                epochs = rig.keyspace.states("epoch");
                // Had the daemons one server id, the database would have closed the first one's stream.
                assertThat(streams()).contains(formerStream).anyMatch(stream -> stream > formerStream);
            } finally {
                leader.process().thaw();
            }
            Rig.await().until(() -> role(leader).equals("standby"));
            drill.assertNoFalseAbsent();
            rig.reader.awaitShield();
            assertThat(rig.keyspace.states("epoch")).isEqualTo(epochs);
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void aFlushLeavesTheRepairToTheLeader() {
        try (Drill drill = new Drill(rig, "Redis flushed under two daemons")) {
            drill.write();
            redis.commands().flushall();
            drill.assertRecoversWithNoScan();
            assertThat(role(standby)).isEqualTo("standby");
        }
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
