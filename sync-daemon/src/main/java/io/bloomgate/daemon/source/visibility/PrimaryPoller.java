package io.bloomgate.daemon.source.visibility;

import static java.util.Objects.requireNonNull;

import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.threads.Job;
import io.bloomgate.daemon.threads.Pace;
import io.bloomgate.daemon.threads.Workers;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Polls the primary for which commits are visible, and tells a listener. It polls at once after a change, twenty times
 * a second until that change is visible, and once a second when idle. Fences poll too, when they have a turn to spare.
 */
public final class PrimaryPoller {
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(45);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    /** Short of {@link #LONGEST_PAUSE}, so that no poll of an idle server is skipped. */
    private static final long LONGEST_SKIPPING = ChangeClock.micros(LONGEST_PAUSE.dividedBy(4));

    /** If a fence has read the binlog's end this recently, the poll uses that and saves a request. */
    private static final long RECENT_END = ChangeClock.micros(Duration.ofMillis(10));

    /** The queries that a poll needs. Each result is empty if the primary cannot be asked now. */
    public interface Server {
        Optional<PrimaryVisibility.End> lastEnd();

        Optional<PrimaryVisibility.End> readEnd();

        Optional<CommitStatus> readCommits();
    }

    private final ChangeClock clock;
    private final PrimaryVisibility visibility;
    private final CommitPositions commitPositions;
    private final ReplicaVisibility replicas;
    private final Consumer<VisibilityHorizon> listener;

    /** No change before this time needs another poll. */
    private volatile long answeredUpTo;

    /** When the last poll of this object's own began. */
    private long polledAt;

    private @Nullable Job job;

    public PrimaryPoller(
            PrimaryVisibility visibility,
            CommitPositions commitPositions,
            ReplicaVisibility replicas,
            Consumer<VisibilityHorizon> listener) {
        this.clock = visibility.clock();
        this.visibility = visibility;
        this.commitPositions = commitPositions;
        this.replicas = replicas;
        this.listener = listener;
    }

    /** Polls from now on, until the workers are stopped. */
    public void start(Workers workers, Server server, Pace pace) {
        job = workers.job(SHORTEST_PAUSE, () -> poll(server, pace));
        clock.wakeAtChanges(job);
        job.wakeEvery(LONGEST_PAUSE);
    }

    /** True if a change is not yet known to be visible. */
    public boolean isBehind() {
        return clock.hasChangedSince(visibility.finished());
    }

    private void poll(Server server, Pace pace) throws InterruptedException {
        if (!clock.hasChangedSince(answeredUpTo) && clock.now() - polledAt < LONGEST_SKIPPING) {
            // A fence has polled since the change that woke this job.
            return;
        }
        polledAt = clock.now();
        Optional<PrimaryVisibility.End> end = server.lastEnd().filter(last -> clock.now() - last.readAt() < RECENT_END);
        if (end.isEmpty()) {
            pace.awaitTurn();
            end = server.readEnd();
        }
        if (end.isPresent()) {
            pace.awaitTurn();
            PrimaryVisibility.End read = end.get();
            server.readCommits().ifPresent(commits -> onPoll(read, commits));
        }
        if (clock.hasChangedSince(answeredUpTo)) {
            requireNonNull(job).wake();
        }
    }

    /** Processes one poll. The status must have been read after the end. */
    public void onPoll(PrimaryVisibility.End end, CommitStatus commits) {
        // MySQL may list its GTIDs a moment before it counts unfinished commits. So those GTIDs are only known to
        // include what was visible before this poll.
        long visibleBefore = visibility.visible();
        long finishedBefore = visibility.finished();
        visibility.onPoll(end, commitPositions.visibleUpTo(commits, end.position()), commits.inOrder());
        answeredUpTo = replicas.areListed() ? finishedBefore : visibility.finished();
        if (replicas.areListed()) {
            replicas.notePrimary(commits.written(end.position()), end.readAt(), visibleBefore);
        }
        report();
    }

    /** Processes a fence's poll. The stream must have passed both the end and any position in the status. */
    public void onPollOfFence(PrimaryVisibility.End end, CommitStatus commits) {
        visibility.onPoll(end, commitPositions.provedVisibleUpTo(commits, end.position()), commits.inOrder());
        if (!replicas.areListed()) {
            answeredUpTo = visibility.finished();
        }
        report();
    }

    /** The lock keeps the reports in order. */
    private synchronized void report() {
        listener.accept(
                new VisibilityHorizon(clock.now(), visibility.visible(), replicas.replicated(), replicas.areListed()));
    }
}
