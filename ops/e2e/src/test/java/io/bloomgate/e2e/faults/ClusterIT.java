package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisCluster;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.ReplicatedRedis;
import io.bloomgate.testkit.Rig;
import io.lettuce.core.KillArgs;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A Cluster of three shards fails over and moves slots. */
@TestInstance(Lifecycle.PER_CLASS)
class ClusterIT {
    private static final int PARTITION = 7;

    private final RedisCluster cluster = RedisCluster.start();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(cluster).start();

    private final Service service = new Service(rig);

    private final String state = service.keyspace.layout().state(PARTITION);

    @BeforeAll
    void startDaemon() {
        rig.start(rig.daemonFor("posts"));
    }

    @Test
    void everyShardHoldsPartOfTheFilter() {
        assertThat(cluster.primaries())
                .allSatisfy(
                        shard -> assertThat(shard.commands().keys("*:bits:*")).isNotEmpty());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFreshReadNeverGivesWhatAnotherProcessHasInvalidated(boolean all) {
        AtomicInteger version = new AtomicInteger();
        try (Bloomgate one = Patient.gate(cluster.url()).connect();
                Bloomgate other = Patient.gate(cluster.url()).connect()) {
            List<GatedCache<Long, String>> caches = Stream.of(one, other)
                    .map(gate -> Patient.cache(gate, "versions-" + all)
                            .filter("posts")
                            .build(id -> Optional.of("v" + version)))
                    .toList();
            GatedCache<Long, String> reader = caches.get(0).fresh();
            for (long id = 1; id <= 40; id++) {
                long key = id;
                long nearHits = reader.stats().count(Event.NEAR_HIT);
                Patient.await()
                        .pollInterval(Duration.ofMillis(1))
                        .until(() ->
                                reader.get(key).isPresent() && reader.stats().count(Event.NEAR_HIT) > nearHits);
                version.incrementAndGet();
                if (all) {
                    caches.get(1).invalidateAll();
                } else {
                    caches.get(1).invalidate(key);
                }

                assertThat(reader.get(key)).contains("v" + version);
            }
        }
    }

    @Test
    void theShardWithTheLeaseFailsOverToAReplicaThatLags() {
        ReplicatedRedis shard = cluster.shardOf(service.keyspace.layout().leader());
        try (Drill drill = new Drill(service, "Cluster failover to a lagging replica", partitionOn(shard));
                AnnouncedEdits withDaemon = AnnouncedEdits.withDaemon(service, partitionOn(shard));
                AnnouncedEdits without = AnnouncedEdits.withoutDaemon(service, partitionOn(shard))) {
            shard.stallReplica();
            drill.writeThrough();
            shard.failOver();
            drill.assertRecoversWithNoScan();
            awaitFencesStayOnOneNode();
            List.of(withDaemon, without).forEach(AnnouncedEdits::awaitHits);
        } finally {
            cluster.rejoin();
        }
    }

    @Test
    void thePrimaryWithTheMarksHangs() {
        ReplicatedRedis shard = cluster.shardOf(Layout.marks("bloomgate"));
        int elsewhere = partitionOn(cluster.shards().get(cluster.shards().indexOf(shard) == 0 ? 1 : 0));
        RedisServer hung = shard.primary();
        try (Drill drill = new Drill(service, "Cluster failover from a hung primary", partitionOn(shard));
                AnnouncedEdits withDaemon = AnnouncedEdits.withDaemon(service, elsewhere);
                AnnouncedEdits without = AnnouncedEdits.withoutDaemon(service, elsewhere)) {
            shard.stallReplica();
            drill.writeThrough();
            shard.failOverFromHang();
            drill.assertRecoversWithNoScan();
            List.of(withDaemon, without).forEach(AnnouncedEdits::awaitHits);
        } finally {
            hung.kill();
            cluster.rejoin();
        }
    }

    @Test
    void aReplicaHangsWhileClientsReconnect() {
        RedisServer replica = cluster.shards().get(1).replica();
        try (Drill drill = new Drill(service, "Cluster replica hung")) {
            replica.process().freeze();
            cluster.primaries().forEach(primary -> primary.commands().clientKill(KillArgs.Builder.typePubsub()));
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
        } finally {
            replica.process().thaw();
            cluster.rejoin();
        }
    }

    @Test
    void aPartitionsSlotMigratesWhileTheOthersServe() {
        try (Drill drill = new Drill(service, "Cluster slot migration", PARTITION)) {
            drill.awaitCheckpoint();
            cluster.migrateSlotOf(state, () -> {
                drill.write();
                Patient.await()
                        .until(() -> service.reader.isShielded(PARTITION + 1).join());
            });
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void theLeasesSlotMigrates() {
        try (Drill drill = new Drill(service, "Cluster migration of the lease")) {
            drill.awaitCheckpoint();
            cluster.migrateSlotOf(service.keyspace.layout().leader(), drill::writeThrough);
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
            awaitFencesStayOnOneNode();
        }
    }

    @Test
    void aDaemonThatTakesANodeForASingleRedisStopsWithTheFix() {
        ReplicatedRedis shard = cluster.shardOf(service.keyspace.layout().leader());
        DaemonProcess refused =
                rig.launch(DaemonProcess.builder(rig.database, shard.replica()).filter("posts", "posts", "id"));

        assertThat(refused.process().awaitExit()).isOne();
        assertThat(refused.log()).contains("quarkus.redis.client-type=cluster");
    }

    private void awaitFencesStayOnOneNode() {
        String asks = service.keyspace.layout().asks();
        String feed = service.keyspace.layout().feed();
        RedisServer holder = cluster.shardOf(feed).primary();
        Patient.await().untilAsserted(() -> {
            assertThat(holder.commands().pubsubChannels()).contains(asks);
            assertThat(cluster.primaries())
                    .filteredOn(node -> node.commands().pubsubChannels().contains(feed))
                    .containsExactly(holder);
        });
    }

    private int partitionOn(ReplicatedRedis shard) {
        return IntStream.range(0, Layout.PARTITIONS)
                .filter(partition -> cluster.shardOf(service.keyspace.layout().state(partition))
                        .equals(shard))
                .findFirst()
                .orElseThrow();
    }
}
