package io.bloomgate.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.e2e.deployment.MainJob;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisFlavour;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A failover moves the address, and the old primary keeps its connections as a replica, as on managed services. */
class DemotedRedisIT {
    /** A replica that serves stale data answers READONLY, and one that does not MASTERDOWN. */
    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void theDaemonAndAReaderLeaveARedis6(String servesStaleData) throws SQLException {
        try (Rig rig = Rig.on(Flavour.MARIADB).redis(RedisFlavour.REDIS_6_0).start();
                MainJob job = new MainJob(rig.database);
                RedisServer successor = RedisServer.start(RedisFlavour.REDIS_6_0);
                TcpProxy address = TcpProxy.to(rig.redis().port());
                DaemonProcess daemon = rig.daemonFor("posts")
                        .set("quarkus.redis.hosts", url(address))
                        .start();
                Bloomgate reader = MainJob.gate(url(address)).connect()) {
            daemon.awaitReady();
            job.assertWorks(reader);

            address.retarget(successor.port());
            rig.redis().commands().configSet("replica-serve-stale-data", servesStaleData);
            // It never reaches its primary, so nothing but its errors shows what has happened.
            rig.redis().commands().replicaof(Loopback.HOST, Loopback.freePort());

            Patient.await("the daemon has moved")
                    .until(() -> !successor.commands().keys("*:leader").isEmpty());
            GatedCache<Long, String> cache = Patient.cache(reader, "probe").build(id -> Optional.of("value"));
            AtomicLong ids = new AtomicLong();
            Patient.await("the reader has moved").untilAsserted(() -> {
                assertThat(cache.get(ids.incrementAndGet())).contains("value");
                assertThat(successor.commands().keys("*probe*")).isNotEmpty();
            });
            daemon.awaitReady();
            job.assertWorks(reader);
        }
    }

    private static String url(TcpProxy address) {
        return "redis://" + Loopback.HOST + ":" + address.port();
    }
}
