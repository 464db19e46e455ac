package io.bloomgate.daemon.source.connection;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.OtherServerException;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.visibility.CommitStatus;
import io.bloomgate.daemon.source.visibility.PrimaryPoller;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import io.bloomgate.daemon.source.visibility.ReplicaPoller;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import io.bloomgate.daemon.threads.Job;
import io.bloomgate.daemon.threads.Pace;
import io.bloomgate.daemon.threads.Workers;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One binlog connection, and the background work on the same server. It lasts until that connection fails, or the
 * server turns out to be another one, or no longer a primary that logs every row.
 */
final class StreamSession implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StreamSession.class);
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Duration ROLE_CHECK_INTERVAL = Duration.ofSeconds(1);
    private static final int ROLE_CHECKS_PER_RETRY = 5;

    /** No reader waits longer for a fence. */
    private static final Duration LONGEST_USEFUL_LAG = Duration.ofSeconds(3);

    private static final Duration LONGEST_DELAY_FOR_A_POLL = Duration.ofMillis(2);

    private final Database database;
    private final StatusConnection status;
    private final EventDispatcher dispatcher;
    private final PrimaryPoller primaryPoller;
    private final Workers workers = new Workers();
    private final DependentsResolver dependents;
    private final Job lookUps;
    private final ReplicaVisibility replicas;
    private final List<ReplicaPoller> replicaPollers;
    private final Pace pace;
    private final FailoverGuard failoverGuard = new FailoverGuard(System::nanoTime);
    private final FailoverProbe failoverProbe;

    /** Shows how far away the server is, however busy it is now. */
    private final AtomicLong quickestRequestNanos = new AtomicLong(Long.MAX_VALUE);

    private volatile Sample sample = new Sample(System.nanoTime(), CompletableFuture.completedFuture(Duration.ZERO));
    private volatile boolean hasCaughtUp;
    private volatile PrimaryVisibility.@Nullable End lastEnd;
    private boolean cutOffLogged;

    /** One measurement of the stream's lag. */
    private record Sample(long takenAt, CompletableFuture<Duration> lag) {
        Duration age() {
            return Duration.ofNanos(System.nanoTime() - takenAt);
        }
    }

    StreamSession(
            Database database,
            PrimaryConnection primary,
            EventDispatcher dispatcher,
            Map<Subscription, Subscriber> subscribers,
            Pace pace,
            Consumer<VisibilityHorizon> onVisible) {
        this.pace = pace;
        this.database = database;
        this.status = new StatusConnection(database, primary);
        this.dispatcher = dispatcher;

        dependents = new DependentsResolver(database, primary.server(), dispatcher);
        lookUps = workers.job(DependentsResolver.PAUSE, dependents::runRound);
        dispatcher.askQuestionsOf(
                new InspectionRunner(database, primary.server(), dispatcher, subscribers, workers)::inspect,
                lookUps::wake);
        List<DatabaseUrl> listed = database.replicas();
        replicas =
                new ReplicaVisibility(dispatcher.visibility().clock(), Lists.transform(listed, DatabaseUrl::address));
        primaryPoller = new PrimaryPoller(dispatcher.visibility(), dispatcher.commitPositions(), replicas, onVisible);
        replicaPollers = listed.stream()
                .map(url -> new ReplicaPoller(url, primary, replicas))
                .toList();
        failoverProbe = new FailoverProbe(database, primary, status, failoverGuard, dispatcher::fail);
    }

    /** Starts the background work. Its first probe shows that the address did not move while the stream connected. */
    void awaitStart() throws SQLException, InterruptedException, ExecutionException, TimeoutException {
        CompletableFuture.anyOf(dispatcher.started(), dispatcher.ended()).get(START_LIMIT.toMillis(), MILLISECONDS);
        failoverProbe.start();
        lookUps.wakeEvery(DependentsResolver.INTERVAL);

        primaryPoller.start(workers, new StatusOfPrimary(), pace);
        replicaPollers.forEach(poller -> workers.start(poller::serve));
    }

    List<ReplicaVisibility.ReplicaStatus> replicas() {
        return replicas.statuses();
    }

    /**
     * Completes with the binlog's present end when the stream has passed it, on a server that the address still leads
     * to.
     */
    CompletableFuture<BinlogPosition> catchUp() {
        CompletableFuture<?> sameServer = failoverGuard.coverNow();
        boolean polls = isWorthPolling();
        return ask(this::readEnd)
                .map(end -> CompletableFuture.allOf(
                                sameServer, polls ? passingAndPolling(end) : dispatcher.passing(end.position()))
                        .thenApply(passed -> end.position()))
                .orElseGet(
                        () -> CompletableFuture.failedFuture(new IllegalStateException("The server cannot be asked.")));
    }

    /** Takes a turn for a fence's poll, unless that would delay the fence much, or could show nothing new. */
    private boolean isWorthPolling() {
        if (quickestRequestNanos.get() > LONGEST_DELAY_FOR_A_POLL.toNanos()) {
            return false;
        }
        // A poll vouches only for changes that the filters had before it began.
        awaitBriefly(dispatcher.passingAll());
        return primaryPoller.isBehind() && pace.takeSpareTurn();
    }

    /** Finds out what is visible before the fence's evictions go out, so that the loads which follow can be kept. */
    private CompletableFuture<Void> passingAndPolling(PrimaryVisibility.End end) {
        return ask(CommitStatus::of)
                .map(commits -> dispatcher
                        .passing(commits.orLater(end.position()))
                        .thenRun(() -> primaryPoller.onPollOfFence(end, commits)))
                .orElseGet(() -> dispatcher.passing(end.position()));
    }

    private static void awaitBriefly(CompletableFuture<?> future) {
        try {
            Uninterruptibles.getUninterruptibly(future, LONGEST_DELAY_FOR_A_POLL);
        } catch (ExecutionException | TimeoutException | CancellationException notYet) {
            // The fence goes on, and fails by itself if the stream has.
        }
    }

    /** Also starts a measurement of the lag, unless the last one is still running. */
    private PrimaryVisibility.End readEnd(PrimaryConnection primary) throws SQLException {
        long began = System.nanoTime();
        long readAt = dispatcher.visibility().clock().now();
        BinlogPosition streamed = dispatcher.progress().reached().position();
        BinlogPosition end = primary.end();
        quickestRequestNanos.accumulateAndGet(System.nanoTime() - began, Math::min);
        if (end.isBefore(streamed)) {
            throw new BinlogGapException("The binlog has been reset.");
        }
        if (sample.lag().isDone()) {
            sample = new Sample(began, dispatcher.progress().passing(end).handle((done, failure) -> {
                hasCaughtUp = hasCaughtUp || failure == null;
                return Duration.ofNanos(System.nanoTime() - began);
            }));
        }
        PrimaryVisibility.End read = new PrimaryVisibility.End(readAt, end);
        lastEnd = read;
        return read;
    }

    /** Ends the session, so that {@link #monitor} returns. */
    void end() {
        dispatcher.ended().complete(null);
    }

    /** Whether the server cannot be asked, although the stream still works. */
    boolean isCutOff() {
        return whyCutOff().isPresent();
    }

    private Optional<String> whyCutOff() {
        return status.obstacle().or(failoverGuard::obstacle);
    }

    /** Why no fence would pass now, if none would. */
    Optional<String> obstacle() {
        return whyCutOff()
                .or(() -> hasCaughtUp && lag().compareTo(LONGEST_USEFUL_LAG) < 0
                        ? Optional.empty()
                        : Optional.of("The stream is catching up."));
    }

    /** How long the stream took, or has taken so far, to reach the binlog's end at the last measurement. */
    Duration lag() {
        Sample latest = sample;
        return latest.lag().getNow(latest.age());
    }

    /** Checks the server each second. Returns when the session is ended on purpose, and throws when it fails. */
    void monitor() throws InterruptedException, ExecutionException {
        ask(this::readCommitHistory);
        for (long checks = 1; !endsWithin(ROLE_CHECK_INTERVAL); checks++) {
            checkState(workers.areAlive(), "A bug has ended one of the stream's threads.");
            ask(this::checkRole);
            logCutOff();
            if (checks % ROLE_CHECKS_PER_RETRY == 0) {
                dispatcher.retryRefused();
            }
        }
    }

    /** Empty if the server could not be asked. A new status connection has its role checked before any fence. */
    private <T> Optional<T> ask(StatusConnection.Question<T> question) {
        try {
            return dispatcher.hasEnded() ? Optional.empty() : Optional.of(status.ask(question));
        } catch (OtherServerException | RuntimeException unfitServer) {
            dispatcher.fail(unfitServer);
            return Optional.empty();
        } catch (SQLException mayPass) {
            return Optional.empty();
        }
    }

    private boolean checkRole(PrimaryConnection primary) throws SQLException {
        primary.checkNotReplica();
        primary.checkCluster();
        return readCommitHistory(primary);
    }

    private boolean readCommitHistory(PrimaryConnection primary) throws SQLException {
        database.identity().readCommitHistory(primary);
        return true;
    }

    private boolean endsWithin(Duration time) throws InterruptedException, ExecutionException {
        try {
            dispatcher.ended().get(time.toMillis(), MILLISECONDS);
            return true;
        } catch (TimeoutException stillStreaming) {
            return false;
        }
    }

    private void logCutOff() {
        Optional<String> whyCutOff = whyCutOff();
        if (whyCutOff.isPresent() && !cutOffLogged) {
            LOG.warn("{} The stream goes on, but fences are held back.", whyCutOff.get());
        } else if (whyCutOff.isEmpty() && cutOffLogged) {
            LOG.info("The same server answers again.");
        }
        cutOffLogged = whyCutOff.isPresent();
    }

    @Override
    public void close() {
        failoverProbe.close();
        workers.stop();
        lookUps.cleanUp(dependents::close);
        status.close();
    }

    private final class StatusOfPrimary implements PrimaryPoller.Server {
        @Override
        public Optional<PrimaryVisibility.End> lastEnd() {
            return Optional.ofNullable(lastEnd);
        }

        @Override
        public Optional<PrimaryVisibility.End> readEnd() {
            return ask(StreamSession.this::readEnd);
        }

        @Override
        public Optional<CommitStatus> readCommits() {
            return ask(CommitStatus::of);
        }
    }
}
