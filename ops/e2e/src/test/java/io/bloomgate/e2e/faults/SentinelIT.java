package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisSentinel;
import io.bloomgate.testkit.Rig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** Sentinel moves the primary under a daemon and a reader. */
@TestInstance(Lifecycle.PER_CLASS)
class SentinelIT {
    private final RedisSentinel sentinel = RedisSentinel.start();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(sentinel).start();

    private final Service service = new Service(rig);

    @BeforeAll
    void startDaemon() {
        rig.start(rig.daemonFor("posts"));
    }

    @Test
    void promotesAReplicaThatLags() {
        try (Drill drill = new Drill(service, "Sentinel failover to a lagging replica")) {
            sentinel.servers().stallReplica();
            drill.writeThrough();
            sentinel.servers().primary().commands().set("rolled-back", "");
            sentinel.servers().failOver();
            drill.assertRecoversWithNoScan();
            assertThat(service.keyspace.has("rolled-back")).isFalse();
        }
        sentinel.rejoin();
    }

    @Test
    void demotesAPrimaryThatLivesOn() {
        try (Drill drill = new Drill(service, "Sentinel demotes the primary")) {
            drill.write();
            sentinel.switchOver();
            drill.assertRecoversWithNoScan();
        }
    }
}
