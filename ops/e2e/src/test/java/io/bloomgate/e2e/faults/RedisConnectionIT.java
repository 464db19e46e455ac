package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import io.lettuce.core.KillArgs;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** The way to a Redis with a password fails, and its data stay. */
@TestInstance(Lifecycle.PER_CLASS)
class RedisConnectionIT {
    private static final String PASSWORD = "p@ss:w/rd#1";

    private final RedisServer redis = withPassword(RedisServer.start());

    @AutoClose
    private final TcpProxy network = TcpProxy.to(redis.port());

    private final String address = Loopback.HOST + ":" + network.port();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(redis).start();

    private final Service service =
            new Service(rig, "redis://:" + URLEncoder.encode(PASSWORD, StandardCharsets.UTF_8) + "@" + address);

    private final DaemonProcess daemon = rig.start(daemonWith(PASSWORD));

    /** The test's own connection is already open, and stays logged in. */
    private static RedisServer withPassword(RedisServer server) {
        server.commands().configSet("requirepass", PASSWORD);
        return server;
    }

    private DaemonProcess.Builder daemonWith(String password) {
        return rig.daemonFor("posts")
                .set("quarkus.redis.hosts", "redis://" + address)
                .set("quarkus.redis.password", password);
    }

    @AfterEach
    void thePasswordIsInNoLog() {
        assertThat(rig.logs() + daemon.status()).doesNotContain(PASSWORD);
    }

    @Test
    void hung() {
        try (Drill drill = new Drill(service, "Redis hung")) {
            drill.awaitCheckpoint();
            redis.process().freeze();
            try {
                drill.write();
                Patient.await().until(() -> !daemon.isReady());
                drill.assertNoFalseAbsent();
            } finally {
                redis.process().thaw();
            }
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void connectionsDropped() {
        try (Drill drill = new Drill(service, "Redis connections dropped")) {
            drill.awaitCheckpoint();
            network.dropConnections();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void onlySubscriptionsDropped() {
        try (Drill drill = new Drill(service, "Redis subscriptions dropped")) {
            assertThat(redis.commands().clientKill(KillArgs.Builder.typePubsub()))
                    .isPositive();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
        }
    }

    @Test
    void connectionsGoSilentAndDeliverLate() {
        try (Drill drill = new Drill(service, "Redis connections silent")) {
            drill.awaitCheckpoint();
            network.silenceOpenConnections();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();

            network.resume();
            drill.assertNoFalseAbsent();
            service.reader.awaitShield();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void aDaemonWithTheWrongPasswordStopsWithTheFix() {
        DaemonProcess refused = rig.launch(daemonWith("not-the-password"));

        assertThat(refused.process().awaitExit()).isOne();
        assertThat(refused.log()).contains("quarkus.redis.password").doesNotContain("not-the-password", "\tat ");
    }
}
