package io.bloomgate.e2e.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** When values may no longer be served from the process. {@link Contract} has the ordinary evictions. */
abstract class NearCacheCases extends SdkCases {
    private final AtomicReference<String> title = new AtomicReference<>("old");

    NearCacheCases(Rig rig) {
        super(rig);
    }

    @Test
    void aGapInTheFeedDropsIt() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = holdingAnOutdatedValue(posts.open(posts.builder()), id);
        // The switch to a new generation is a step that the feed leaves out.
        rig.daemon().forceRebuild("posts");
        Patient.await("the new value")
                .untilAsserted(() -> assertThat(cache.get(id)).contains("new"));
    }

    @Test
    void aNewSubscriptionDropsIt() {
        long id = posts.settledRow();
        try (TcpProxy proxy = TcpProxy.to(rig.redis().port())) {
            GatedCache<Long, String> cache = holdingAnOutdatedValue(
                    posts.open(Patient.gate("redis://" + Loopback.HOST + ":" + proxy.port())), id);
            proxy.dropConnections();
            Patient.await("the new value")
                    .untilAsserted(() -> assertThat(cache.get(id)).contains("new"));
        }
    }

    @Test
    void silenceDropsItForGood() {
        List<Long> ids = posts.settledRows(2);
        Bloomgate gate = posts.open(posts.builder());
        GatedCache<Long, String> cache = holdingAnOutdatedValue(gate, ids.get(0));
        holdingAnOutdatedValue(gate, ids.get(1));

        whileTheDaemonIsFrozen(() -> Patient.await("the new value").untilAsserted(() -> {
            assertThat(gate.health().daemonsHeard()).containsEntry("posts", false);
            assertThat(cache.get(ids.get(0))).contains("new");
        }));
        Patient.await("the daemon is heard")
                .until(() -> gate.health().daemonsHeard().get("posts"));
        assertThat(cache.get(ids.get(1))).contains("new");
    }

    @Test
    void withoutItAHitRunsNoScriptUntilItsEraEnds() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache =
                posts.cache(posts.builder().nearCacheBytes(0)).build(key -> Optional.of(title.get()));
        Patient.await("a direct hit")
                .until(() -> RedisCounters.requestsDuring(
                                rig.redis(), () -> assertThat(cache.get(id)).contains("old"))
                        == 0);
        title.set("new");

        // The daemon finds its partition lost, and clears the entries, which stay in Redis.
        rig.redis()
                .commands()
                .del(new Layout("posts")
                        .unsettled(KeyHash.of(IntegerKey.encode(id)).partition()));

        Patient.await("the new value")
                .untilAsserted(() -> assertThat(cache.get(id)).contains("new"));
        rig.daemon().awaitReady();
    }

    @Test
    void itKeepsToItsBudget() {
        List<Long> ids = posts.settledRows(300);
        GatedCache<Long, String> cache =
                posts.cache(posts.builder().nearCacheBytes(100_000)).build(id -> Optional.of("x".repeat(1_000)));
        Patient.awaitNearHit(cache, ids.get(0));
        cache.getAll(ids);
        cache.getAll(ids);
        long before = cache.stats().count(Event.NEAR_HIT);
        cache.getAll(ids);
        assertThat(cache.stats().count(Event.NEAR_HIT) - before).isBetween(1L, 100L);
    }

    /** Redis loses the entry and no message tells of it, so only the near cache still has the old value. */
    private GatedCache<Long, String> holdingAnOutdatedValue(Bloomgate gate, long id) {
        title.set("old");
        GatedCache<Long, String> cache = posts.cache(gate).build(key -> Optional.of(title.get()));
        Patient.awaitNearHit(cache, id);
        title.set("new");
        rig.redis().commands().del(new Layout("posts").row(KeyHash.of(IntegerKey.encode(id))));
        assertThat(cache.get(id)).contains("old");
        return cache;
    }
}
