package io.bloomgate.sdk.internal.announce;

import static io.bloomgate.sdk.internal.announce.ManualMarks.ID;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Message;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class AnnouncerTest {
    private final ManualMarks redis = new ManualMarks();
    private final Announcer announcer = redis.announcer;

    @Test
    void withNoLeasesItOnlyRaisesTheMark() {
        assertThat(announcer.announce()).isCompleted();
        assertThat(redis.mark).isOne();
    }

    @Test
    void itEndsWhenItsOwnDaemonHasFinishedThatMarkOrALaterOne() {
        redis.leasesLeftMillis = 400;
        redis.mark = 4;
        CompletableFuture<Void> announcement = announcer.announce();
        announcer.onMessage(new Message.Finished(ID, 4));
        announcer.onMessage(new Message.Finished(ID + 1, 5));
        assertThat(announcement).isNotDone();

        announcer.onMessage(new Message.Finished(ID, 6));
        assertThat(announcement).isCompleted();
    }

    @Test
    void withNoWordFromADaemonItOutwaitsTheLeases() {
        redis.leasesLeftMillis = 400;

        assertThat(millisUntil(announcer.announce())).isEqualTo(400);
    }

    @Test
    void aRedisThatHangsIsWaitedForUnderASecond() {
        redis.latency = Duration.ofSeconds(5);

        assertThat(millisUntil(announcer.announce())).isEqualTo(950);
    }

    @Test
    void aRedisThatIsDownDelaysWritersOnceAndGetsItsMarkLater() {
        announcer.announce();
        redis.fails = true;
        assertThat(millisUntil(announcer.announce())).isBetween(500L, 600L);
        assertThat(announcer.announce()).isCompleted();

        redis.fails = false;
        redis.pass(150);
        assertThat(redis.mark).isGreaterThan(1);
    }

    @Test
    void theFirstWriteAfterAnOutageIsWaitedFor() {
        announcer.announce();
        redis.fails = true;
        redis.pass(2000);
        redis.fails = false;
        redis.latency = Duration.ofMillis(1);
        redis.leasesLeftMillis = 490;

        assertThat(millisUntil(announcer.announce())).isEqualTo(491);
    }

    @Test
    void afterABreakItWaitsUntilTheOthersHaveMovedToo() {
        announcer.announce();
        announcer.onMessage(new Message.Forget());

        assertThat(millisUntil(announcer.announce())).isEqualTo(500);
        assertThat(announcer.announce()).isCompleted();
    }

    @Test
    void soItDoesIfTheBreakComesWhileItWaits() {
        redis.leasesLeftMillis = 400;
        CompletableFuture<Void> announcement = announcer.announce();

        announcer.onMessage(new Message.Forget());
        announcer.onMessage(new Message.Finished(ID, redis.mark));

        assertThat(millisUntil(announcement)).isEqualTo(500);
    }

    @Test
    void writesInTheBackgroundShareOneMark() {
        for (int write = 0; write < 249; write++) {
            announcer.announceSoon();
            redis.pass(1);
        }
        assertThat(redis.mark).isZero();

        redis.pass(1000);
        assertThat(redis.mark).isOne();
    }

    @Test
    void aProcessThatLeavesAnnouncesWhatIsLeftAndGivesItsLeaseBack() {
        redis.takeLease();
        announcer.announceSoon();

        assertThat(announcer.leave()).isCompleted();
        assertThat(redis.mark).isEqualTo(2);
        assertThat(redis.leaseRequests).contains("release");
        assertThat(redis.markUnderLease()).isNull();
    }

    private long millisUntil(CompletableFuture<Void> announcement) {
        long millis = 0;
        for (; !announcement.isDone() && millis < 5000; millis++) {
            redis.pass(1);
        }
        assertThat(announcement).isCompleted();
        return millis;
    }
}
