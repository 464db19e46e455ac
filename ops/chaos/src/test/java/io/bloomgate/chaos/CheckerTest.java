package io.bloomgate.chaos;

import static io.bloomgate.chaos.Event.Kind.ABSENT;
import static io.bloomgate.chaos.Event.Kind.ANNOUNCEMENT;
import static io.bloomgate.chaos.Event.Kind.CALM;
import static io.bloomgate.chaos.Event.Kind.DEADLINE;
import static io.bloomgate.chaos.Event.Kind.FOUND;
import static io.bloomgate.chaos.Event.Kind.FRESH_VALUE;
import static io.bloomgate.chaos.Event.Kind.HIT;
import static io.bloomgate.chaos.Event.Kind.HUNG;
import static io.bloomgate.chaos.Event.Kind.LOAD;
import static io.bloomgate.chaos.Event.Kind.OVERLOAD;
import static io.bloomgate.chaos.Event.Kind.PAUSE;
import static io.bloomgate.chaos.Event.Kind.REPLICA_LOAD;
import static io.bloomgate.chaos.Event.Kind.STALE_HITS;
import static io.bloomgate.chaos.Event.Kind.SURPRISE;
import static io.bloomgate.chaos.Event.Kind.SYNC;
import static io.bloomgate.chaos.Event.Kind.VOUCHED;
import static io.bloomgate.chaos.Event.Kind.WRITE;
import static io.bloomgate.chaos.Event.NO_ROW;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckerTest {
    /** With the grace for loads, a value must be fresh five seconds after a fence. */
    private static final Duration SETTLE_WINDOW = Duration.ofSeconds(3);

    /** Another process inserts, updates, deletes and inserts again, and a calm follows a fault. */
    private static final List<Event> ELSEWHERE = List.of(
            event(WRITE, 1, 10, 11),
            event(WRITE, 2, 20, 21),
            event(WRITE, NO_ROW, 30, 31),
            event(WRITE, 3, 40, 41),
            event(ANNOUNCEMENT, 0, 100, 101),
            event(CALM, 0, 15, 60),
            event(VOUCHED, 0, 42, 43));

    @TempDir
    Path directory;

    @Test
    void findsAnAbsentAnswerForARowThatWasThereThroughout() throws IOException {
        for (Event read : List.of(
                event(ABSENT, 0, 11, 11.001),
                event(ABSENT, 0, 19, 22),
                event(ABSENT, 0, 28, 29.9),
                event(ABSENT, 0, 41.001, 42))) {
            assertThat(violations(read)).as("%s", read).containsExactly(Violation.FALSE_ABSENT);
        }
    }

    @Test
    void allowsAnAbsentAnswerIfTheRowMayHaveBeenMissingAtAnyMoment() throws IOException {
        assertThat(violations(
                        event(ABSENT, 0, 1, 2),
                        event(ABSENT, 0, 10.9, 12),
                        event(ABSENT, 0, 29, 30.1),
                        event(ABSENT, 0, 35, 36),
                        event(ABSENT, 0, 40.9, 45),
                        new Event(ABSENT, 8, 0, 0, 1)))
                .isEmpty();
    }

    @Test
    void findsAValueThatOutlivesAnUpdateOrADelete() throws IOException {
        assertThat(violations(event(VOUCHED, 0, 22, 23), event(HIT, 1, 28.1, 29)))
                .containsExactly(Violation.VALUE_STAYED_STALE);
        assertThat(violations(event(VOUCHED, 0, 32, 33), event(HIT, 2, 38.1, 39)))
                .containsExactly(Violation.VALUE_STAYED_STALE);
    }

    @Test
    void allowsAnOldValueUntilTheBound() throws IOException {
        assertThat(violations(event(VOUCHED, 0, 22, 23), event(HIT, 1, 27.9, 29)))
                .as("within the settle window")
                .isEmpty();
        assertThat(violations(event(VOUCHED, 0, 20.5, 23), event(HIT, 1, 28.1, 29)))
                .as("the fence may have been ahead of the update")
                .isEmpty();
        assertThat(violations(event(VOUCHED, 0, 22, 23), event(HIT, 1, 59, 61)))
                .as("the next fault has begun")
                .isEmpty();
        assertThat(violations(event(VOUCHED, 0, 50, 51), event(CALM, 0, 70, 90), event(HIT, 1, 80, 81)))
                .as("no fence since the last fault")
                .isEmpty();
        assertThat(violations(event(HIT, 1, 55, 56)))
                .as("only another reader has had a fence")
                .isEmpty();
    }

    @Test
    void findsAFreshReadThatMissesAWriteWhichHadEnded() throws IOException {
        assertThat(violations(event(FRESH_VALUE, 1, 21.1, 22), event(FRESH_VALUE, 2, 31.1, 32)))
                .isEqualTo(Collections.nCopies(2, Violation.FRESH_READ_WAS_STALE));
        assertThat(violations(event(FRESH_VALUE, 1, 20.9, 25), event(FRESH_VALUE, 3, 50, 51)))
                .isEmpty();
    }

    @Test
    void findsAReadThatMissesAWriteFromBeforeItsProcessSynced() throws IOException {
        assertThat(violations(event(SYNC, 0, 21.1, 21.2), event(HIT, 1, 21.3, 22)))
                .containsExactly(Violation.READ_AFTER_SYNC_WAS_STALE);
        assertThat(violations(event(SYNC, 0, 20.9, 21.2), event(HIT, 1, 21.3, 22)))
                .as("the write had not ended")
                .isEmpty();
        assertThat(violations(event(SYNC, 0, 21.1, 21.4), event(HIT, 1, 21.3, 22)))
                .as("the sync had not")
                .isEmpty();
    }

    @Test
    void findsAReadThatMissesAWriteFromBeforeAnyProcessAnnounced() throws IOException {
        assertThat(violations(event(HIT, 2, 101.1, 102), event(FOUND, 1, 101.1, 102), event(HIT, 3, 101.1, 102)))
                .isEqualTo(Collections.nCopies(2, Violation.READ_AFTER_ANNOUNCEMENT_WAS_STALE));
        assertThat(violations(
                        event(ANNOUNCEMENT, 0, 21.1, 21.2),
                        event(ANNOUNCEMENT, 0, 20.5, 21.3),
                        event(HIT, 1, 21.4, 22)))
                .as("an earlier announcement has ended since")
                .containsExactly(Violation.READ_AFTER_ANNOUNCEMENT_WAS_STALE);
        assertThat(violations(event(ANNOUNCEMENT, 0, 20.9, 21.2), event(HIT, 1, 21.3, 22)))
                .as("the write had not ended")
                .isEmpty();
        assertThat(violations(event(HIT, 2, 100.9, 102)))
                .as("the announcement had not")
                .isEmpty();
    }

    @Test
    void aStaleHitExcusesOneReadThatWasUnderWay() throws IOException {
        Event first = event(HIT, 2, 102, 104);
        Event second = event(HIT, 2, 103, 105);

        assertThat(violations(first, staleHits(first, 0, 2), second, staleHits(second, 1, 2)))
                .isEmpty();
        assertThat(violations(first, staleHits(first, 4, 5), second, staleHits(second, 4, 5)))
                .as("one was counted, during both")
                .containsExactly(Violation.READ_AFTER_ANNOUNCEMENT_WAS_STALE);
        assertThat(violations(first, staleHits(first, 0, 9), second))
                .as("none was counted during the second")
                .containsExactly(Violation.READ_AFTER_ANNOUNCEMENT_WAS_STALE);
    }

    @Test
    void theLongestAnnouncementLeavesOutThoseOfAPausedProcess() throws IOException {
        Event pauseOfAnother = new Event(PAUSE, 8, 0, 0, (long) 9e9);

        Report report = check(
                event(ANNOUNCEMENT, 0, 1, 3), pauseOfAnother, event(ANNOUNCEMENT, 0, 4, 9), event(PAUSE, 0, 5, 8));

        assertThat(report.longestAnnouncement()).hasSeconds(2);
    }

    @Test
    void findsAValueThatNobodyHadWritten() throws IOException {
        assertThat(violations(event(HIT, 9, 50, 51), event(FOUND, 3, 38, 39), event(HIT, NO_ROW, 35, 36)))
                .isEqualTo(Collections.nCopies(3, Violation.VALUE_NEVER_WRITTEN));
    }

    @Test
    void findsALoadPastTheCap() throws IOException {
        assertThat(violations(event(LOAD, 32, 1, 30), event(LOAD, 33, 1, 2)))
                .containsExactly(Violation.LOAD_PAST_THE_CAP);
    }

    @Test
    void findsACallFarPastItsDeadline() throws IOException {
        assertThat(violations(event(DEADLINE, 0, 1, 6.5), event(DEADLINE, 0, 1, 11.5), event(HUNG, 0, 1, 2)))
                .containsExactly(Violation.PAST_THE_DEADLINE, Violation.PAST_THE_DEADLINE);
    }

    @Test
    void findsAnUndocumentedException() throws IOException {
        assertThat(violations(event(OVERLOAD, 0, 1, 2), event(SURPRISE, 0, 1, 2)))
                .containsExactly(Violation.UNDOCUMENTED_EXCEPTION);
    }

    @Test
    void exceptionsDoNotCountTowardsAFullRun() {
        Report report = new Report();
        for (int i = 0; i < 100; i++) {
            report.count(event(HIT, 0, 1, 2));
            report.count(event(ABSENT, 0, 1, 2));
            report.count(event(FRESH_VALUE, 0, 1, 2));
            report.count(event(REPLICA_LOAD, 0, 1, 2));
            report.countAudited();
            report.countAfterSync();
            report.countAfterAnnouncement();
            report.fault("any", 0);
        }
        for (int i = 0; i < 10_000_000; i++) {
            report.count(event(OVERLOAD, 0, 1, 2));
        }

        report.requireEnoughFor(Duration.ofMinutes(1));
        assertThat(report.violations()).isEmpty();
        report.requireEnoughFor(Duration.ofMinutes(30));
        assertThat(report.violations()).containsExactly(Violation.TOO_LITTLE_SHOWN);
    }

    @Test
    void anEmptyRunFails() {
        Report report = new Report();

        report.requireEnoughFor(Duration.ofMinutes(1));

        assertThat(report.violations()).contains(Violation.TOO_LITTLE_SHOWN);
    }

    private List<Violation> violations(Event... own) throws IOException {
        return List.copyOf(check(own).violations());
    }

    private Report check(Event... own) throws IOException {
        Report report = new Report();
        new Checker(SETTLE_WINDOW, report).check(List.of(file("own", List.of(own)), file("other", ELSEWHERE)));
        return report;
    }

    private static Event staleHits(Event read, int before, int after) {
        return new Event(STALE_HITS, before, after, read.start(), read.end());
    }

    private Path file(String name, Collection<Event> events) throws IOException {
        try (History history = new History(directory.resolve(name))) {
            events.forEach(history::add);
        }
        return directory.resolve(name);
    }

    private static Event event(Event.Kind kind, int value, double startSeconds, double endSeconds) {
        return new Event(kind, 7, value, (long) (startSeconds * 1e9), (long) (endSeconds * 1e9));
    }
}
