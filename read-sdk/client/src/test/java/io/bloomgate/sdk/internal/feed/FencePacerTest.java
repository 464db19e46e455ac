package io.bloomgate.sdk.internal.feed;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FencePacerTest {
    private final ManualTimers timers = new ManualTimers();
    private final FencePacer pacer = new FencePacer(timers);
    private final List<Long> sentAtMicros = new ArrayList<>();

    @BeforeEach
    void sendOneRequest() {
        enqueue();
        timers.pass(ofMillis(0));
    }

    @Test
    void theRequestsOfAllFiltersLeaveTogether() {
        enqueue();
        timers.pass(ofMillis(4));
        enqueue();
        timers.pass(ofMillis(20));

        assertThat(sentAtMicros).containsExactly(0L, 5100L, 5100L);
    }

    @Test
    void aRequestLeavesEarlyOnlyOnce25CallsWaitForIt() {
        pacer.onAnswer();
        enqueue();
        for (int call = 0; call < 24; call++) {
            pacer.addWaitingCall();
        }
        timers.pass(ofMillis(2));
        pacer.addWaitingCall();
        timers.pass(ofMillis(0));
        enqueue();
        timers.pass(ofMillis(20));

        assertThat(sentAtMicros).containsExactly(0L, 2000L, 7100L);
    }

    @Test
    void noRequestLeavesEarlyUntilTheLastHasHadItsAnswer() {
        enqueueFor25Calls();
        timers.pass(ofMillis(3));
        pacer.onAnswer();
        timers.pass(ofMillis(0));
        enqueueFor25Calls();
        timers.pass(ofMillis(20));

        assertThat(sentAtMicros).containsExactly(0L, 3000L, 8100L);
    }

    private void enqueueFor25Calls() {
        enqueue();
        for (int call = 0; call < 25; call++) {
            pacer.addWaitingCall();
        }
    }

    private void enqueue() {
        pacer.enqueue(() -> sentAtMicros.add(timers.nanos() / 1000));
    }
}
