package io.bloomgate.sdk.internal.selfcheck;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SpotCheckSchedulerTest {
    private final ManualTimers timers = new ManualTimers();
    private final SpotCheckScheduler checks = new SpotCheckScheduler(timers, true);
    private final SpotCheckQuota flooded = new SpotCheckQuota();
    private final SpotCheckQuota quiet = new SpotCheckQuota();

    @Test
    void eachCacheHasItsFirstFewAndAllShareOneASecond() {
        assertThat(takeAll(checks, flooded)).isEqualTo(SpotCheckQuota.FIRST_LOADS);
        assertThat(takeAll(checks, quiet)).isEqualTo(SpotCheckQuota.FIRST_LOADS);
        assertThat(checks.isDue(flooded, timers.nanos())).isFalse();

        long taken = 0;
        for (int second = 0; second < 10; second++) {
            timers.pass(Duration.ofSeconds(1));
            taken += takeAll(checks, flooded) + takeAll(checks, quiet);
        }
        assertThat(taken).isEqualTo(10);

        timers.pass(Duration.ofHours(1));
        assertThat(takeAll(checks, flooded)).isEqualTo(1);
    }

    @Test
    void aFloodOnOneCacheLeavesAnotherItsTurn() {
        takeAll(checks, flooded);
        takeAll(checks, quiet);

        for (int second = 0; second < 10; second++) {
            timers.pass(Duration.ofSeconds(1));
            takeAll(checks, flooded);
        }

        assertThat(takeAll(checks, quiet)).isEqualTo(1);
    }

    @Test
    void noneIsMadeWhenTheyAreDisabled() {
        SpotCheckScheduler disabled = new SpotCheckScheduler(timers, false);
        timers.pass(Duration.ofHours(1));

        assertThat(disabled.isDue(quiet, timers.nanos())).isFalse();
        assertThat(takeAll(disabled, quiet)).isZero();
    }

    private static long takeAll(SpotCheckScheduler from, SpotCheckQuota cache) {
        return IntStream.range(0, 100)
                .filter(nth -> from.take(cache, CompletableFuture.completedFuture(null)))
                .count();
    }
}
