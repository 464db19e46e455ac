package io.bloomgate.e2e.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.AskCounter;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code ops/bloomgate mode}, under a reader that keeps running. */
abstract class ModeCases extends SdkCases {
    private static final Layout FILTER = new Layout("rollout");

    ModeCases(Rig rig) {
        super(rig);
    }

    @AfterEach
    void enforce() {
        switchTo("enforce");
    }

    @Test
    void offLoadsWithNoFenceAndEnforceRejectsAgain() {
        GatedCache<Long, String> cache = cache();
        awaitMirror(cache);

        switchTo("off");
        // The first call may still ask the mirror, until its fence brings the news.
        assertThat(cache.mightExist(Posts.unusedId())).isTrue();
        try (AskCounter asks = new AskCounter(rig.redis(), FILTER)) {
            assertThat(countDuringAFlood(cache, Event.LOAD)).isEqualTo(200);
            assertThat(asks.count()).isZero();
        }

        switchTo("enforce");
        assertThat(cache.mightExist(Posts.unusedId())).isFalse();
        awaitMirror(cache);
    }

    @Test
    void shadowLoadsAndCountsWhatTheGateWouldHaveGotWrong() {
        GatedCache<Long, String> cache = cache();
        awaitMirror(cache);
        switchTo("shadow");
        assertThat(countDuringAFlood(cache, Event.LOAD)).isEqualTo(200);
        assertThat(cache.stats().count(Event.SHADOW_REJECTION)).isEqualTo(200);
        assertThat(cache.mightExist(Posts.unusedId())).isTrue();

        for (long id : Posts.unusedIds(20)) {
            rig.write("INSERT INTO rollout VALUES (" + id + ", 'logged')");
            assertThat(cache.get(id)).contains("logged");
        }
        assertThat(cache.stats().count(Event.SHADOW_WRONG)).isZero();

        long hidden = Posts.unusedId();
        rig.database.execute(
                "SET sql_log_bin = 0", "INSERT INTO rollout VALUES (" + hidden + ", 'hidden')", "SET sql_log_bin = 1");
        assertThat(cache.get(hidden)).contains("hidden");
        Patient.await("the mistake is counted").until(() -> cache.stats().count(Event.SHADOW_WRONG) == 1);
    }

    @Test
    void aSwitchOutlastsAFlushAndARestart() {
        switchTo("shadow");
        rig.redis().commands().flushall();
        Patient.await("every partition is back")
                .pollInterval(Duration.ofMillis(1))
                .until(() -> IntStream.range(0, Layout.PARTITIONS)
                                .mapToObj(partition -> rig.redis().commands().hgetall(FILTER.state(partition)))
                                .filter(state -> state.containsKey("shape"))
                                .map(state -> assertThat(state).containsEntry("mode", "shadow enforce"))
                                .toList()
                                .size()
                        == Layout.PARTITIONS);
        rig.daemon().awaitReady();
        assertThat(countDuringAFlood(cache(), Event.SHADOW_REJECTION)).isEqualTo(200);

        rig.daemon().process().terminate();
        rig.daemon().startAgain().awaitReady();
        assertThat(rig.daemon().status("rollout").path("mode").asText()).isEqualTo("shadow");
        assertThat(rig.daemon().status("posts").path("mode").asText()).isEqualTo("enforce");
        assertThat(countDuringAFlood(cache(), Event.SHADOW_REJECTION)).isEqualTo(200);
    }

    private GatedCache<Long, String> cache() {
        return posts.cache().filter(FILTER.filter()).build(rig.titles("rollout"));
    }

    private static long countDuringAFlood(GatedCache<Long, String> cache, Event event) {
        long before = cache.stats().count(event);
        flood(cache, 200);
        return cache.stats().count(event) - before;
    }

    private void switchTo(String mode) {
        assertThat(rig.daemon().command("mode", FILTER.filter(), mode).awaitSuccess())
                .contains("rollout: " + mode);
    }
}
