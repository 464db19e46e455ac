package io.bloomgate.daemon.source.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class FailoverGuardTest {
    private static final long MILLI = 1_000_000;

    // The clock wraps around during each test.
    private long now = Long.MAX_VALUE - 500 * MILLI;
    private final FailoverGuard proof = new FailoverGuard(() -> now);

    @Test
    void aProbeCountsFromItsStartAndNotItsEnd() {
        assertThat(proof.coverNow()).isNotDone();
        probeTaking(900);
        pass(99);
        assertThat(proof.coverNow()).isCompleted();
        pass(1);
        assertThat(proof.coverNow()).isNotDone();
    }

    @Test
    void aFailedProbeTakesNothingFromAnEarlierOne() {
        probeTaking(10);
        proof.failed("Refused.");
        assertThat(proof.coverNow()).isCompleted();

        pass(1_000);
        assertThat(proof.coverNow()).isCompletedExceptionally();
        assertThat(proof.obstacle()).isEmpty();
        pass(2_000);
        assertThat(proof.obstacle()).get().asString().endsWith("Refused.");

        probeTaking(10);
        assertThat(proof.coverNow()).isCompleted();
        assertThat(proof.obstacle()).isEmpty();
    }

    @Test
    void aFenceThatWaitsFailsWithTheProbe() {
        CompletableFuture<?> fence = proof.coverNow();
        proof.failed("Timed out.");
        assertThat(fence).isCompletedExceptionally();
    }

    @Test
    void slowProbesMakeFencesLateAndGiveASteadyVerdict() {
        probeTaking(2_500);
        for (int round = 0; round < 5; round++) {
            CompletableFuture<?> fence = proof.coverNow();
            assertThat(fence).isNotDone();
            probeTaking(1_500);
            assertThat(fence).isCompleted();
            assertThat(proof.obstacle()).get().asString().contains("takes over a second");
        }
    }

    @Test
    void aFencePassesJustIfAProbeBeganWithinASecondBeforeItOrLater() {
        record Fence(long askedAt, CompletableFuture<?> covered) {}
        Random random = new Random(11);
        List<Long> underWay = new ArrayList<>();
        List<Long> confirmed = new ArrayList<>();
        List<Fence> fences = new ArrayList<>();
        for (int step = 0; step < 400; step++) {
            pass(random.nextInt(400));
            int action = random.nextInt(3);
            if (action == 0) {
                fences.add(new Fence(now, proof.coverNow()));
            } else if (action == 1 || underWay.isEmpty()) {
                underWay.add(now);
            } else {
                long began = underWay.remove(random.nextInt(underWay.size()));
                proof.confirmed(began);
                confirmed.add(began);
            }
            for (Fence fence : fences) {
                assertThat(fence.covered.isDone())
                        .isEqualTo(confirmed.stream().anyMatch(began -> fence.askedAt - began < 1_000 * MILLI));
            }
        }
    }

    private void probeTaking(long millis) {
        long began = now;
        pass(millis);
        proof.confirmed(began);
    }

    private void pass(long millis) {
        now += millis * MILLI;
    }
}
