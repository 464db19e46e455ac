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
 * a second until that change is visible, and once a second when idle.
 */
public final class PrimaryPoller {
    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(45);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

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
    private long answeredUpTo;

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

    private void poll(Server server, Pace pace) throws InterruptedException {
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
        listener.accept(
                new VisibilityHorizon(clock.now(), visibility.visible(), replicas.replicated(), replicas.areListed()));
    }
}
