package io.bloomgate.daemon.rebuild;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.rebuild.History.Finished;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RebuildQueueTest {
    private static final Duration SCAN = Duration.ofSeconds(2);
    private static final Duration HOLD = Duration.ofMinutes(15);

    private Duration now = Duration.ZERO;
    private boolean serving = true;

    private final RebuildQueue queue = new RebuildQueue(
            "posts",
            new Ticker() {
                @Override
                public long read() {
                    return now.toNanos();
                }
            },
            () -> Instant.EPOCH.plus(now),
            () -> serving,
            Runnable::run);

    @Test
    void aCallNeverJoinsAScanThatHasBegunAndAllThatWaitShareTheNext() {
        CompletableFuture<Finished> first = queue.request("forced");
        RebuildQueue.Request running = queue.begin();
        List<CompletableFuture<Finished>> later = List.of(queue.request("forced"), queue.request("full"));

        finish(running);
        assertThat(first).isCompleted();
        assertThat(later).noneMatch(CompletableFuture::isDone);

        finish(queue.begin());
        assertThat(later).allSatisfy(call -> assertThat(call.join().cause()).isEqualTo("full"));
        assertThat(queue.dueIn()).isEmpty();
    }

    @Test
    void pausesAfterFailuresDoubleUpToALimitThatIsLowerWhileNothingServes() {
        queue.request("forced");
        assertThat(pausesAfterFailures(3))
                .containsExactly(Duration.ofMillis(500), Duration.ofSeconds(1), Duration.ofSeconds(2));
        assertThat(pausesAfterFailures(12)).endsWith(RebuildQueue.LONGEST_PAUSE);

        serving = false;
        assertThat(pausesAfterFailures(1)).containsExactly(RebuildQueue.LONGEST_PAUSE_UNTRUSTED);

        finish(queue.begin());
        queue.request("forced");
        assertThat(pausesAfterFailures(1)).containsExactly(RebuildQueue.FIRST_PAUSE);
    }

    @Test
    void aCancelledRoutineRebuildIsNotMadeUpFor() {
        CompletableFuture<Finished> call = queue.request("schedule");

        queue.cancel(HOLD);

        assertThat(call).isCompletedExceptionally();
        assertThat(queue.dueIn()).isEmpty();
    }

    @Test
    void oneThatIsNeededComesBackAfterTheHoldOrWhenItIsForced() {
        queue.request("full");
        RebuildQueue.Request running = queue.begin();
        queue.cancel(HOLD);
        queue.interrupted(running, SCAN, 0);
        now = now.plusMinutes(5);

        assertThat(queue.dueIn()).contains(Duration.ofMinutes(10));
        assertThat(queue.holdNotice())
                .hasValueSatisfying(
                        text -> assertThat(text).contains("(full) is held back until 1970-01-01T00:15:00Z"));

        queue.requestNow("forced");
        assertThat(queue.dueIn()).contains(Duration.ZERO);
    }

    @Test
    void aCancelWithNothingToCancelHoldsNothingBack() {
        queue.cancel(HOLD);
        queue.request("full");

        assertThat(queue.dueIn()).contains(Duration.ZERO);
    }

    @Test
    void theCallersOfAScanThatLostItsTrustAreServedByTheNext() {
        CompletableFuture<Finished> call = queue.request("forced");
        queue.interrupted(queue.begin(), SCAN, 0);
        assertThat(call).isNotDone();

        finish(queue.begin());
        assertThat(call).isCompleted();
    }

    @Test
    void aLossOfTrustEndsAHoldAndTheThirdInARowRestsTenTimesAsLongAsAScanTakes() {
        queue.request("schedule");
        queue.cancel(HOLD);

        assertThat(restsAfterLosses(3, Duration.ofSeconds(5)))
                .containsExactly(Duration.ZERO, Duration.ZERO, SCAN.multipliedBy(10));
        queue.requestAfterLoss("drift");
        assertThat(queue.backOffNotice())
                .hasValueSatisfying(text -> assertThat(text).contains("waits 20.0 s", "drift"));

        queue.requestNow("forced");
        assertThat(queue.dueIn()).contains(Duration.ZERO);
    }

    @Test
    void trustThatLastsEndsTheSeries() {
        assertThat(restsAfterLosses(5, SCAN.multipliedBy(11))).containsOnly(Duration.ZERO);
    }

    @Test
    void scansThatNeverEndRestLongerEachTime() {
        queue.request("start");
        List<Duration> rests = Stream.generate(() -> {
                    queue.interrupted(queue.begin(), Duration.ofMillis(1), 0);
                    return queue.dueIn().orElseThrow();
                })
                .limit(12)
                .toList();

        assertThat(rests).isSorted().startsWith(Duration.ZERO).endsWith(Duration.ofSeconds(32));
    }

    private List<Duration> restsAfterLosses(int count, Duration trusted) {
        return Stream.generate(() -> {
                    now = now.plus(trusted);
                    queue.requestAfterLoss("drift");
                    Duration rest = queue.dueIn().orElseThrow();
                    finish(queue.begin());
                    return rest;
                })
                .limit(count)
                .toList();
    }

    @Test
    void aFilterThatLostItsTrustIsNotBuiltUntilTheHistoryHasTheNewRebuild() {
        queue.request("start");
        finish(queue.begin());
        queue.request("schedule");
        RebuildQueue.Request routine = queue.begin();
        assertThat(queue.isBuilt()).isTrue();
        finish(routine);

        serving = false;
        queue.requestAfterLoss("drift");
        RebuildQueue.Request repair = queue.begin();
        serving = true;
        assertThat(queue.isBuilt()).isFalse();

        finish(repair);
        assertThat(queue.isBuilt()).isTrue();
    }

    @Test
    void nobodyWaitsOnADaemonThatHasStoppedLeading() {
        CompletableFuture<Finished> running = queue.request("forced");
        queue.begin();
        CompletableFuture<Finished> waiting = queue.request("forced");

        queue.stop();

        assertThat(List.of(running, waiting, queue.request("forced")))
                .allMatch(CompletableFuture::isCompletedExceptionally);
    }

    private List<Duration> pausesAfterFailures(int count) {
        return Stream.generate(() -> {
                    queue.failed(queue.begin(), SCAN, 0, "the database failed", false);
                    return queue.dueIn().orElseThrow();
                })
                .limit(count)
                .toList();
    }

    private void finish(RebuildQueue.Request request) {
        now = now.plus(SCAN);
        queue.built(request, SCAN, new Rebuild.Result(10, 0), Optional.empty());
    }
}
