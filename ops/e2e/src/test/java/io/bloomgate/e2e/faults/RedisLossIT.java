package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.protocol.CommandType;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis loses, rolls back or refuses data. The daemon repairs it from memory. */
@TestInstance(Lifecycle.PER_CLASS)
class RedisLossIT {
    private static final int PARTITION = 7;
    private static final String STAGED = "bloomgate:{posts:7}:staged:*";

    private final RedisServer redis = RedisServer.start();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(redis).start();

    private final Service service = new Service(rig);

    private final DaemonProcess daemon = rig.start(rig.daemonFor("posts"));

    @AfterEach
    void liftLimits() {
        redis.commands().configSet(Map.of("maxmemory", "0", "maxmemory-policy", "noeviction"));
        redis.commands().aclSetuser("default", AclSetuserArgs.Builder.allCommands());
    }

    @Test
    void flushed() {
        try (Drill drill = new Drill(service, "Redis flushed")) {
            long repairs = daemon.status("posts").path("repairs").asLong();
            drill.write();
            redis.commands().flushall();
            drill.assertRecoversWithNoScan();
            assertThat(daemon.status("posts").path("repairs").asLong())
                    .isGreaterThanOrEqualTo(repairs + Layout.PARTITIONS);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{posts:7}:bits:0", "{posts:7}:state", "{posts:7}:unsettled", "{posts}:leader", "{posts}:owner"})
    void oneKeyEvicted(String key) {
        try (Drill drill = new Drill(service, "Redis evicts " + key, PARTITION)) {
            assertThat(redis.commands().del("bloomgate:" + key)).isOne();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
        }
    }

    /** Setting the new row's bits must not create a bitmap that denies all the other rows. */
    @Test
    void bitmapEvictedAndOneRowInserted() {
        long[] unread = Posts.unusedIdsIn(PARTITION).limit(10).toArray();
        service.posts.insert(LongStream.of(unread));
        service.reader.awaitShield();
        String bitmap = service.keyspace.layout().segment(PARTITION, 0);
        long size = redis.commands().strlen(bitmap);

        redis.commands().del(bitmap);
        service.posts.insert(Posts.unusedIdsIn(PARTITION).limit(1));

        Patient.await().until(() -> service.keyspace.has(bitmap));
        assertThat(redis.commands().strlen(bitmap)).isEqualTo(size);
        LongStream.of(unread).forEach(service.reader::assertNotAbsent);
    }

    @Test
    void restartedEmpty() {
        try (Drill drill = new Drill(service, "Redis restarted empty")) {
            redis.kill();
            drill.write();
            redis.restartEmpty();
            drill.assertRecoversWithNoScan();
        }
    }

    @Test
    void restartedFromAnOldDump() {
        try (Drill drill = new Drill(service, "Redis restarted from an old dump")) {
            redis.save();
            drill.writeThrough();
            redis.restartFromDump();
            drill.assertRecoversWithNoScan();
        }
    }

    @Test
    void aMarkerFromAnOldDumpIsNotBelievedBeforeTheDaemonHasNoticed() {
        try (Drill drill = new Drill(service, "Redis rolled back under a frozen daemon")) {
            redis.save();
            drill.writeThrough();
            daemon.process().freeze();
            try {
                redis.restartFromDump();
                assertThat(redis.commands().hvals(service.keyspace.row(drill.deleted)))
                        .anyMatch(entry -> entry.startsWith("value"));
                // A reader that is back raises the mark, and so gives none of the old values.
                String oldMark = redis.commands().hget(Layout.marks(Layout.DEFAULT_PREFIX), "mark");
                Patient.await("the reader is back")
                        .until(() -> service.gate.health().redisConnected()
                                && !Objects.equals(
                                        oldMark, redis.commands().hget(Layout.marks(Layout.DEFAULT_PREFIX), "mark")));
                assertThat(redis.commands().hvals(service.keyspace.row(drill.revived)))
                        .anyMatch(entry -> entry.startsWith("marker"));
                drill.assertNoFalseAbsent();
            } finally {
                daemon.process().thaw();
            }
            drill.assertRecoversWithNoScan();
        }
    }

    @Test
    void outOfMemoryTheShieldAndEvictionsGoOn() {
        try (Drill drill = new Drill(service, "Redis out of memory")) {
            drill.awaitCheckpoint();
            redis.commands().configSet("maxmemory", "1");
            drill.writeThrough();
            service.reader.awaitShield();
            liftLimits();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void flushedWithNoRoomForTheRepair() {
        try (Drill drill = new Drill(service, "Redis flushed while out of memory")) {
            redis.commands().configSet("maxmemory", "1");
            redis.commands().flushall();
            drill.write();
            Patient.await()
                    .untilAsserted(() -> assertThat(
                                    daemon.status("posts").path("reason").asText())
                            .contains("OOM"));
            assertThat(daemon.isReady()).isFalse();
            liftLimits();
            drill.assertRecoversWithNoScan();
        }
    }

    @Test
    void evictingKeysAtRandom() {
        try (Drill drill = new Drill(service, "Redis evicts keys at random")) {
            redis.commands()
                    .configSet(Map.of("maxmemory-policy", "allkeys-random", "maxmemory", redis.info("used_memory")));
            long evicted = Long.parseLong(redis.info("evicted_keys"));
            Patient.await()
                    .ignoreException(RedisCommandExecutionException.class)
                    .until(() -> {
                        redis.commands().setex("pressure:" + Posts.unusedId(), 60, "x".repeat(50_000));
                        return Long.parseLong(redis.info("evicted_keys")) > evicted + 300;
                    });
            drill.write();
            liftLimits();
            drill.assertRecoversWithNoScan();
        }
    }

    @Test
    void scriptCacheFlushed() {
        try (Drill drill = new Drill(service, "Redis script cache flushed")) {
            drill.awaitCheckpoint();
            redis.commands().scriptFlush();
            drill.writeAfterFault();
            drill.assertRecoversWithNoScan();
            drill.assertCacheIsWarm();
        }
    }

    @Test
    void downForMoreChangesThanTheDaemonQueues() {
        try (Drill drill = new Drill(service, "Redis down during a bulk insert", PARTITION)) {
            redis.save();
            redis.kill();
            drill.write();
            long rows = daemon.status("posts").path("rows").asLong();
            long[] bulk = Posts.unusedIdsIn(PARTITION).limit(4_500).toArray();
            service.posts.insert(LongStream.of(bulk));
            Patient.await().until(() -> daemon.status("posts").path("rows").asLong() > rows + 4_200);
            redis.restartFromDump();
            drill.assertRecoversWithNoScan();
            IntStream.range(0, 45).forEach(nth -> service.reader.assertNotAbsent(bulk[100 * nth]));
        }
    }

    @Test
    void uploadsThatKeepFailingDoNotPileUp() {
        try (Drill drill = new Drill(service, "Redis refuses a repair")) {
            redis.commands().aclSetuser("default", AclSetuserArgs.Builder.removeCommand(CommandType.RENAME));
            redis.commands().del(service.keyspace.layout().segment(PARTITION, 0));
            drill.write();
            Set<String> uploads = new HashSet<>();
            Patient.await().until(() -> {
                uploads.addAll(service.keyspace.matching(STAGED));
                return uploads.size() >= 3;
            });
            assertThat(service.keyspace.matching(STAGED)).hasSizeLessThan(3);
            liftLimits();
            drill.assertRecoversWithNoScan();
        }
    }
}
