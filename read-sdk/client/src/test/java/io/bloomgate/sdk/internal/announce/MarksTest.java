package io.bloomgate.sdk.internal.announce;

import static io.bloomgate.sdk.internal.announce.ManualMarks.ID;
import static io.bloomgate.sdk.internal.announce.ManualMarks.READER;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MarksTest {
    private final ManualMarks redis = new ManualMarks();
    private final Marks marks = redis.marks;

    @Test
    void withNoDaemonEachReadAsksRedis() {
        marks.beginReading();
        redis.pass(1000);
        redis.mark = 9;

        assertThat(marks.announced().join().mark()).isEqualTo(9);
        assertThat(redis.leaseRequests).doesNotContain("hold");
    }

    @Test
    void readsShareAScriptThatHasYetToBeSent() {
        marks.beginReading();
        redis.latency = Duration.ofMillis(1);
        CompletableFuture<Announced> first = marks.announced();
        redis.mark = 9;
        List<CompletableFuture<Announced>> later =
                Stream.generate(marks::announced).limit(10).toList();
        redis.pass(2);

        assertThat(first.join().mark()).isOne();
        assertThat(later).allMatch(read -> read.join().mark() == 9);
        assertThat(redis.leaseRequests).hasSize(3);
    }

    @Test
    void underALeaseNoReadAsksRedis() {
        redis.takeLease();
        redis.leaseRequests.clear();

        assertThat(marks.announced().join().mark()).isOne();
        assertThat(redis.leaseRequests).isEmpty();
    }

    @Test
    void aRoundIsHeededAndThenConfirmedOnce() {
        redis.takeLease();
        redis.mark = 9;
        redis.hearRound(ID);
        redis.hearRound(ID);

        assertThat(redis.markUnderLease()).isEqualTo(9);
        assertThat(redis.published).containsExactly(new Message.Confirmed(READER, 9));
    }

    @Test
    void anotherDeploymentsRoundIsIgnored() {
        redis.takeLease();
        redis.mark = 9;
        redis.hearRound(ID + 1);

        assertThat(redis.markUnderLease()).isOne();
        assertThat(redis.published).isEmpty();
    }

    @Test
    void aRenewalWithANewMarkBeginsWithItsRound() {
        redis.takeLease();
        redis.mark = 9;
        redis.pass(499);
        assertThat(redis.markUnderLease()).isOne();

        redis.hearRound(ID);
        redis.pass(2);
        assertThat(redis.markUnderLease()).isEqualTo(9);
    }

    @Test
    void aReaderThatMissesItsRoundGivesItsLeaseUpUntilItHearsOne() {
        redis.takeLease();
        redis.mark = 9;
        redis.pass(500);
        assertThat(redis.markUnderLease()).isNull();
        assertThat(marks.announced().join().mark()).isEqualTo(9);
        assertThat(redis.leaseRequests).last().isEqualTo("release");

        redis.pass(1000);
        assertThat(redis.markUnderLease()).isNull();
        redis.hearRound(ID);
        assertThat(redis.markUnderLease()).isEqualTo(9);
    }

    @Test
    void aReaderThatKeepsMissingRoundsPausesLongerEachTime() {
        redis.takeLease();
        List<Integer> secondsWithNoLease = new ArrayList<>();
        for (int miss = 0; miss < 6; miss++) {
            redis.mark++;
            redis.pass(650);
            int seconds = 0;
            for (redis.hearRound(ID); redis.markUnderLease() == null; redis.hearRound(ID)) {
                redis.pass(1000);
                seconds++;
            }
            secondsWithNoLease.add(seconds);
        }

        assertThat(secondsWithNoLease).containsExactly(0, 1, 2, 4, 8, 8);
    }

    @Test
    void aLeaseCountsFromWhenItWasAskedFor() {
        marks.beginReading();
        redis.latency = Duration.ofMillis(400);
        redis.hearRound(ID);

        redis.pass(499);
        assertThat(redis.markUnderLease()).isOne();
        redis.pass(1);
        assertThat(redis.markUnderLease()).isNull();
    }

    @Test
    void afterABreakNoMarkIsBelievedUntilANewOneHasBeenMade() {
        redis.takeLease();
        redis.announcer.onMessage(new Message.Forget());
        redis.pass(499);
        assertThat(marks.announced().join().mark()).isEqualTo(Long.MAX_VALUE);

        long lastInTheBreak = redis.mark;
        redis.pass(1);
        assertThat(marks.announced().join().mark()).isEqualTo(lastInTheBreak + 1);
    }

    @Test
    void aRedisThatHangsCostsAReadOneTimeout() {
        marks.beginReading();
        redis.fails = true;
        redis.latency = Duration.ofSeconds(1);
        marks.announced();
        CompletableFuture<Announced> queued = marks.announced();
        redis.pass(1000);

        assertThat(queued.getNow(null).mark()).isEqualTo(Long.MAX_VALUE);
        assertThat(marks.announced()).isDone();
    }

    @Test
    void aLoadInAnOldSnapshotGetsNoLaterMark() {
        marks.beginReading();
        long began = redis.timers.nanos();
        redis.mark = 9;
        redis.pass(200);

        assertThat(marks.lease().markBefore(redis.timers.nanos())).isEqualTo(9);
        assertThat(marks.lease().markBefore(began)).isLessThan(9);
    }
}
