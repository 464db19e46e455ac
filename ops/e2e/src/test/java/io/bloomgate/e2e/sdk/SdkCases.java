package io.bloomgate.e2e.sdk;

import static io.bloomgate.e2e.sdk.RedisCounters.probesDuring;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;

/** The steps that the groups of {@link SdkIT} have in common. They share one rig, so each case leaves it serving. */
abstract class SdkCases {
    final Rig rig;

    @AutoClose
    final Posts posts;

    SdkCases(Rig rig) {
        this.rig = rig;
        this.posts = new RealPosts(rig);
    }

    /** Asks for new absent keys, all at once. */
    static void flood(GatedCache<Long, String> cache, int keys) {
        Posts.unusedIds(keys).stream()
                .map(cache::getAsync)
                .toList()
                .forEach(call -> assertThat(call.join()).isEmpty());
    }

    long probesOfAFlood(GatedCache<Long, String> cache) {
        return probesDuring(rig.redis(), () -> flood(cache, 1_000));
    }

    void awaitMirror(GatedCache<Long, String> cache) {
        Patient.await("the mirror answers")
                .pollInterval(Duration.ofMillis(200))
                .until(() -> probesOfAFlood(cache) == 0);
    }

    void whileTheDaemonIsFrozen(Runnable work) {
        rig.daemon().process().freeze();
        try {
            work.run();
        } finally {
            rig.daemon().process().thaw();
            rig.daemon().awaitReady();
        }
    }
}
