package io.bloomgate.daemon.source.visibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.source.server.Gtids;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a change counts as visible, and as replicated, given what the servers say. */
class PrimaryPollerTest {
    private static final Duration WINDOW = Duration.ofSeconds(10);
    private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

    private long nanos;
    private final ChangeClock clock = new ChangeClock(new Ticker() {
        @Override
        public long read() {
            return nanos;
        }
    });
    private long logged = 100;
    private long streamed = 100;
    private final PrimaryVisibility visibility = new PrimaryVisibility(clock, WINDOW);
    private final CommitPositions commitPositions = new CommitPositions(at(100), () -> at(streamed));
    private final ReplicaVisibility replicas = new ReplicaVisibility(clock, List.of("one", "two"));
    private VisibilityHorizon horizon = VisibilityHorizon.NONE;
    private final PrimaryPoller poller =
            new PrimaryPoller(visibility, commitPositions, replicas, next -> horizon = next);

    @Test
    void onMySqlAllButTheCommitsUnderWayAreVisible() {
        long first = commit();
        poll(mySql(1));
        long second = commit();
        poll(mySql(2));
        assertThat(horizon.visible()).isLessThanOrEqualTo(first);

        poll(mySql(1));
        assertThat(horizon.visible()).isGreaterThan(first).isLessThanOrEqualTo(second);
        poll(mySql(0));
        assertThat(horizon.visible()).isGreaterThan(second);
    }

    @Test
    void aCommitUnderWayFromBeforeTheStreamHidesEverything() {
        poll(mySql(1));

        assertThat(horizon.visible()).isEqualTo(VisibilityHorizon.UNKNOWN);
    }

    @Test
    void commitsThatFinishOutOfOrderTakeTheWindow() {
        long first = commit();
        poll(unordered());
        commit();
        poll(unordered());
        assertThat(horizon.visible()).isLessThanOrEqualTo(first);

        pass(WINDOW);
        poll(unordered());
        assertThat(horizon.visible()).isGreaterThan(first);
    }

    @Test
    void anXaCommitIsVisibleAWindowAfterItIsReportedFinished() {
        long before = commit();
        pass(Duration.ofMillis(1));
        visibility.noteXaCommit();
        long xa = commit();
        poll(mySql(1));
        pass(WINDOW);
        poll(mySql(0));
        assertThat(horizon.visible()).isGreaterThan(before).isLessThanOrEqualTo(xa);

        pass(WINDOW);
        long later = commit();
        poll(mySql(0));
        assertThat(horizon.visible()).isGreaterThan(later);
    }

    @Test
    void onMariaDbTheSnapshotPositionTells() {
        long change = commit();
        poll(mariaDb(100, 1));
        assertThat(horizon.visible()).isLessThanOrEqualTo(change);

        poll(mariaDb(logged, 1));
        assertThat(horizon.visible()).isGreaterThan(change);
    }

    @Test
    void aSnapshotPositionThatJumpsToANewFileIsNotBelieved() {
        long change = commit();
        logged += 10;
        poll(mariaDb(logged, 1));
        streamed = logged;
        commitPositions.noteFileNote(at(logged));
        poll(mariaDb(logged, 1));
        poll(mariaDb(logged, 1));
        assertThat(horizon.visible()).isLessThanOrEqualTo(change);

        poll(mariaDb(logged, 0));
        assertThat(horizon.visible()).isGreaterThan(change);
    }

    @Test
    void aFenceBelievesOnlyAPositionAtWhichATransactionEnds() {
        long first = commit();
        pollOfFence(mariaDb(logged, 0));
        assertThat(horizon.visible()).isGreaterThan(first);
        assertThat(poller.isBehind()).isFalse();

        long second = commit();
        logged += 10;
        streamed = logged;
        commitPositions.noteFileNote(at(logged));
        pollOfFence(mariaDb(logged, 0));
        pollOfFence(mariaDb(logged, 0));
        assertThat(horizon.visible()).isLessThanOrEqualTo(second);
        assertThat(poller.isBehind()).isTrue();
    }

    private void pollOfFence(CommitStatus commits) {
        pass(Duration.ofMillis(1));
        poller.onPollOfFence(new PrimaryVisibility.End(clock.now(), at(logged)), commits);
    }

    @Test
    void aStreamThatIsAlwaysBehindStillSettles() {
        long change = commit();
        for (int nth = 0; nth < 3; nth++) {
            streamed = logged;
            logged += 10;
            poll(mariaDb(logged, 0));
        }

        assertThat(horizon.visible()).isGreaterThan(change);
    }

    @Test
    void theSlowestReplicaCountsAndShowsItsLag() {
        pollWithReplicasAt(100, 100);
        long change = commit();
        pollWithReplicasAt(logged, 100);
        pass(Duration.ofSeconds(13));
        pollWithReplicasAt(logged, 100);
        assertThat(horizon.replicated()).isPositive().isLessThanOrEqualTo(change);
        assertThat(replicas.statuses())
                .extracting(replica -> replica.lagMillis() / 1000)
                .containsExactly(0L, 13L);

        pollWithReplicasAt(logged, logged);
        assertThat(horizon.replicated()).isGreaterThan(change);
    }

    @Test
    void aReplicaThatIsSilentOrAheadOfThePrimaryStopsAllUseOfThem() {
        pollWithReplicasAt(100, 100);
        pass(Duration.ofSeconds(2));
        poll(mySql(0));
        assertThat(horizon.replicated()).isEqualTo(VisibilityHorizon.UNKNOWN);

        pollWithReplicasAt(100, 500);
        assertThat(horizon.replicated()).isEqualTo(VisibilityHorizon.UNKNOWN);
        assertThat(replicas.statuses().get(1).problem()).contains("the primary lacks");
    }

    @Test
    void aReplicaThatHasBeenStoppedForLongIsStillKnown() {
        pollWithReplicasAt(100, 100);
        long change = commit();
        for (int nth = 0; nth < 3000; nth++) {
            commit();
            pollWithReplicasAt(logged, 100);
        }

        assertThat(horizon.replicated()).isPositive().isLessThanOrEqualTo(change);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            U:1-9             | U:1-9            | ''       | true  | false
            U:1-5:7-9         | U:1-9            | ''       | false | false
            U:1-10            | U:1-9            | U:10#7   | true  | false
            U:1-11            | U:1-9            | U:10#7   | true  | true
            'U:1-9,abc:1-3'   | U:1-9            | ''       | true  | true
            U:1-9             | U:1-9:tag:1      | ''       | false | false
            U:1-9:tag:1-2     | U:1-9:tag:1      | U:tag:2#7| true  | false
            0-1-9             | 0-1-9            | 0-1-9    | true  | false
            0-1-9             | 0-2-10           | '0-1-9,0-2-10' | false | false
            0-1-12            | 0-2-10           | '0-1-9,0-2-10' | false | true
            """)
    void gtidsTellWhatAReplicaHolds(String applied, String finished, String underWay, boolean holds, boolean isAhead) {
        Gtids gtids = Gtids.parse(applied.replace("U", UUID));
        ReplicaProgress replica = new ReplicaProgress(false, gtids, gtids, Map.of());
        PrimaryProgress written = new CommitStatus(
                        null, 0, true, UUID, finished.replace("U", UUID), underWay.replace("U", UUID))
                .written(at(1));

        assertThat(replica.holds(written)).isEqualTo(holds);
        assertThat(replica.whyNotACopy(written).isPresent()).isEqualTo(isAhead);
    }

    /** Logs and streams a transaction, and returns the date of its change. */
    private long commit() {
        commitPositions.noteTransaction(at(logged));
        logged += 10;
        streamed = logged;
        pass(Duration.ofMillis(1));
        return clock.recordChange();
    }

    private void poll(CommitStatus commits) {
        pass(Duration.ofMillis(1));
        poller.onPoll(new PrimaryVisibility.End(clock.now(), at(logged)), commits);
    }

    /** Polls twice, since a poll's GTIDs are only known to include what was visible before it. */
    private void pollWithReplicasAt(long one, long two) {
        replicas.onReport("one", new ReplicaProgress(false, Gtids.NONE, Gtids.NONE, Map.of(UUID, at(one))));
        replicas.onReport("two", new ReplicaProgress(false, Gtids.NONE, Gtids.NONE, Map.of(UUID, at(two))));
        poll(mySql(0));
        poll(mySql(0));
    }

    private void pass(Duration time) {
        nanos += time.toNanos();
    }

    private static CommitStatus mySql(int underWay) {
        return new CommitStatus(null, underWay, true, UUID, null, "");
    }

    private static CommitStatus unordered() {
        return new CommitStatus(null, 1, false, UUID, null, "");
    }

    private static CommitStatus mariaDb(long snapshot, int waiting) {
        return new CommitStatus(at(snapshot), waiting, true, "", "", "");
    }

    private static BinlogPosition at(long offset) {
        return new BinlogPosition("binlog.1", offset);
    }
}
