package io.bloomgate.e2e.sdk;

import static io.bloomgate.e2e.sdk.RedisCounters.probesDuring;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandType;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Rejections from the process's own copy of the bits. */
abstract class MirrorCases extends SdkCases {
    MirrorCases(Rig rig) {
        super(rig);
    }

    @Test
    void aFloodCostsRedisATenthOfACommandARejectionAtMostAndIsStillFenced() {
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        awaitMirror(cache);
        long before = cache.stats().count(Event.REJECTION);
        long commandsBefore = Long.parseLong(rig.redis().info("total_commands_processed"));
        Stopwatch time = Stopwatch.createStarted();
        long requests = RedisCounters.requestsDuring(
                rig.redis(), () -> IntStream.range(0, 50).forEach(wave -> flood(cache, 2_000)));
        double rejections = (double) (cache.stats().count(Event.REJECTION) - before);
        System.out.printf(
                "flood: %.0f rejections in %d ms; Redis commands a rejection, the daemon's included: %.4f, or %.4f with those inside scripts%n",
                rejections,
                time.elapsed().toMillis(),
                requests / rejections,
                (Long.parseLong(rig.redis().info("total_commands_processed")) - commandsBefore) / rejections);
        assertThat(requests / rejections).isLessThanOrEqualTo(0.1);

        for (long id : Posts.unusedIds(200)) {
            posts.insert(List.of(id), "new");
            assertThat(cache.get(id)).contains("new");
        }
    }

    @Test
    void aRejectionWaitsForItsFenceUnlessLagIsTolerated() {
        GatedCache<Long, String> fenced = posts.cache().build(posts::find);
        GatedCache<Long, String> lagging =
                posts.cache().tolerateLag(Duration.ofMinutes(10)).build(posts::find);
        awaitMirror(fenced);
        awaitMirror(lagging);
        long id = Posts.unusedId();
        List<CompletableFuture<Optional<String>>> waiting = new ArrayList<>();

        whileTheDaemonIsFrozen(() -> {
            long asksBefore = RedisCounters.calls(rig.redis(), "publish");
            long probes = probesDuring(
                    rig.redis(),
                    () -> Posts.unusedIds(1_000)
                            .forEach(absent ->
                                    assertThat(lagging.getAsync(absent)).isCompletedWithValue(Optional.empty())));
            assertThat(probes).isZero();
            assertThat(RedisCounters.calls(rig.redis(), "publish")).isEqualTo(asksBefore);

            posts.insert(List.of(id), "unseen");
            waiting.add(fenced.getAsync(id));
            assertThat(waiting.get(0)).isNotDone();
        });
        assertThat(waiting.get(0).join()).contains("unseen");
    }

    @Test
    void aToleratedLagEnds() {
        Duration lag = Duration.ofMillis(200);
        GatedCache<Long, String> cache = posts.cache().tolerateLag(lag).build(posts::find);
        awaitMirror(cache);
        long id = Posts.unusedId();
        List<CompletableFuture<Optional<String>>> waiting = new ArrayList<>();

        whileTheDaemonIsFrozen(() -> {
            posts.insert(List.of(id), "unseen");
            Stopwatch age = Stopwatch.createStarted();
            Patient.await("the row is older than the lag")
                    .until(() -> age.elapsed().compareTo(lag) > 0);
            waiting.add(cache.getAsync(id));
        });
        assertThat(waiting.get(0).join()).contains("unseen");
    }

    @Test
    void whatExceedsTheBudgetIsProbedInRedis() {
        long half = rig.daemon().status("posts").path("bytes").asLong() / 2;
        GatedCache<Long, String> cache =
                posts.cache(posts.builder().mirrorBytes(half)).build(posts::find);
        Patient.await("half of the keys are probed")
                .pollInterval(Duration.ofMillis(200))
                .untilAsserted(() -> assertThat(probesOfAFlood(cache)).isBetween(350L, 650L));
        assertThat(cache.stats().count(Event.LOAD))
                .isLessThanOrEqualTo(cache.stats().count(Event.SPOT_CHECK));
        assertThat(cache.getAll(LongStream.rangeClosed(1, 400).boxed().toList()))
                .hasSize(200);
    }

    @Test
    void redisIsProbedUntilTheMirrorHasLoaded() {
        // Of a reader's scripts, only the one that fetches a segment uses GET.
        rig.redis()
                .commands()
                .aclSetuser(
                        "slow",
                        new AclSetuserArgs()
                                .on()
                                .addPassword("pw")
                                .allKeys()
                                .allChannels()
                                .allCommands()
                                .removeCommand(CommandType.GET));
        Bloomgate gate = posts.open(Patient.gate(rig.redis().url().replace("//", "//slow:pw@")));
        GatedCache<Long, String> cache = posts.cache(gate).build(posts::find);
        Patient.await("the feed is heard")
                .until(() -> gate.health().daemonsHeard().get("posts"));
        assertThat(probesOfAFlood(cache)).isGreaterThanOrEqualTo(1_000);
        assertThat(cache.get(2L)).contains("seeded");

        rig.redis().commands().aclSetuser("slow", new AclSetuserArgs().addCommand(CommandType.GET));
        awaitMirror(cache);
        assertThat(cache.getAll(LongStream.rangeClosed(1, 400).boxed().toList()))
                .hasSize(200);
    }

    @Test
    void rowsThatWereInsertedWhileTheFeedWasCutAreFound() {
        try (TcpProxy proxy = TcpProxy.to(rig.redis().port())) {
            Bloomgate gate = posts.open(Patient.gate("redis://" + Loopback.HOST + ":" + proxy.port()));
            GatedCache<Long, String> cache = posts.cache(gate).build(posts::find);
            awaitMirror(cache);

            proxy.retarget(Loopback.freePort());
            proxy.dropConnections();
            List<Long> missed = Posts.unusedIds(50);
            posts.insert(missed, "missed");
            posts.awaitSettled(missed);
            proxy.retarget(rig.redis().port());
            Patient.await("the reader is back").until(() -> gate.health().redisConnected());

            assertThat(missed).allMatch(cache::mightExist);
            awaitMirror(cache);
            assertThat(missed).allMatch(cache::mightExist);
        }
    }

    @Test
    void theFeedOfAnotherNumberedDatabaseIsIgnored() {
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        awaitMirror(cache);
        AtomicLong counter = new AtomicLong();
        RedisClient client = RedisClient.create(rig.redis().url());
        try (StatefulRedisConnection<byte[], byte[]> stranger = client.connect(ByteArrayCodec.INSTANCE)) {
            Patient.await("its steps no longer disturb the mirror")
                    .pollInterval(Duration.ofMillis(200))
                    .until(() -> {
                        long from = counter.getAndIncrement();
                        List<Step> steps = IntStream.range(0, Layout.PARTITIONS)
                                .mapToObj(partition -> new Step(
                                        partition,
                                        from,
                                        new Stamp(partition + 1, from + 1),
                                        new Shape(1, 64, 1),
                                        false,
                                        List.of(),
                                        List.of(),
                                        0))
                                .toList();
                        stranger.sync()
                                .publish(
                                        new Layout("posts").feed().getBytes(StandardCharsets.UTF_8),
                                        new Message.Changes("integer", Mode.OFF, steps).encode());
                        return probesOfAFlood(cache) == 0 && from > 0;
                    });
        } finally {
            client.shutdown();
        }
    }
}
