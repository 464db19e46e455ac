package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.bloomgate.format.Layout;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisSentinel;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** Sentinel moves the primary under a daemon and a reader. */
@TestInstance(Lifecycle.PER_CLASS)
class SentinelIT {
    private final RedisSentinel sentinel = RedisSentinel.start();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(sentinel).start();

    /** All clients are told of a Sentinel that hangs and of one that is dead, ahead of the real one. */
    private final List<String> addresses = Stream.of(hungSentinel(), Loopback.freePort(), sentinel.port())
            .map(port -> Loopback.HOST + ":" + port)
            .toList();

    private final Service service =
            new Service(rig, sentinel.url().replace(addresses.get(2), String.join(",", addresses)));

    private List<AnnouncedEdits> edits = List.of();

    private int hungSentinel() {
        TcpProxy proxy = rig.own(TcpProxy.to(sentinel.port()));
        proxy.goSilent();
        return proxy.port();
    }

    @BeforeAll
    void startDaemon() {
        rig.start(rig.daemonFor("posts").set("quarkus.redis.hosts", "redis://" + String.join(",redis://", addresses)));
    }

    /** Announced writes must show throughout each test's failover. */
    @BeforeEach
    void startEdits() {
        edits = List.of(AnnouncedEdits.withDaemon(service, 0), AnnouncedEdits.withoutDaemon(service, 0));
    }

    @AfterEach
    void checkEdits() {
        assertAll(edits.stream().map(each -> () -> {
            try (each) {
                each.awaitHits();
            }
        }));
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
    void allFollowASwitchWhileTheOldPrimaryIsStillOne() {
        Layout layout = service.keyspace.layout();
        RedisServer former = sentinel.servers().primary();
        try (Drill drill = new Drill(service, "Sentinel names another primary")) {
            RedisServer successor = sentinel.promoteReplica();

            Patient.await().untilAsserted(() -> {
                assertThat(successor.commands().pubsubChannels()).contains(layout.asks(), layout.feed());
                assertThat(former.commands().pubsubChannels()).doesNotContain(layout.asks(), layout.feed());
            });
            assertThat(former.info("role")).isEqualTo("master");

            edits.forEach(AnnouncedEdits::awaitHits);
            drill.write();
            sentinel.demoteFormerPrimary();
            drill.assertRecoversWithNoScan();
        }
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
