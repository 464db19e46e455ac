package io.bloomgate.daemon.source;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.cascade.CurrentRows;
import io.bloomgate.daemon.source.cascade.Snapshots;
import io.bloomgate.daemon.source.inspect.Commits;
import io.bloomgate.daemon.source.inspect.Database;
import io.bloomgate.daemon.source.inspect.OtherServer;
import io.bloomgate.daemon.source.inspect.Primary;
import io.bloomgate.daemon.source.inspect.Throttle;
import io.bloomgate.daemon.source.settle.ReplicaWatch;
import io.bloomgate.daemon.source.settle.Replicas;
import io.bloomgate.daemon.source.settle.Settling;
import io.bloomgate.daemon.source.settle.Visibility;
import io.bloomgate.daemon.threads.Pace;
import io.bloomgate.daemon.threads.Workers;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One binlog connection, and what asks the same server beside it. It lasts until that connection fails, or there is
 * evidence against the server: it is another one, or no longer a primary that logs every row.
 */
final class Session implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Duration ROLE_CHECK_INTERVAL = Duration.ofSeconds(1);
    private static final int ROLE_CHECKS_PER_MEND_CHECK = 5;

    /** No reader waits longer for a fence. */
    private static final Duration LONGEST_USEFUL_LAG = Duration.ofSeconds(3);

    private final Database database;
    private final StatusConnection status;
    private final Tap tap;
    private final Collection<Follower> followers;
    private final Inspections inspections;
    private final ChildSearches childSearches;
    private final JoinSearches joinSearches;
    private final Workers workers = new Workers();
    private final Replicas replicas;
    private final List<ReplicaWatch> replicaWatches;
    private final Pace pace;
    private final AddressProof addressProof = new AddressProof(System::nanoTime);
    private final AddressWatch addressWatch;
    private volatile Sample sample = new Sample(System.nanoTime(), CompletableFuture.completedFuture(Duration.ZERO));
    private volatile boolean hasCaughtUp;
    private volatile Visibility.@Nullable End lastEnd;
    private boolean doubtLogged;

    /** One measurement of the stream's lag. */
    private record Sample(long takenAt, CompletableFuture<Duration> lag) {
        Duration age() {
            return Duration.ofNanos(System.nanoTime() - takenAt);
        }
    }

    Session(
            Database database,
            Primary primary,
            Tap tap,
            Map<Watch, Follower> followers,
            Pace pace,
            Throttle.Limits lookUpLimits) {
        this.pace = pace;
        this.database = database;
        this.status = new StatusConnection(database, primary);
        this.tap = tap;
        this.followers = followers.values();
        inspections = new Inspections(database, primary.server(), tap, followers);
        childSearches = new ChildSearches(tap, new Snapshots(database, primary.server()));
        joinSearches = new JoinSearches(tap, database, new CurrentRows(database, primary.server(), lookUpLimits));
        replicas = new Replicas(tap.visibility().clock(), Lists.transform(database.replicas(), DatabaseUrl::address));
        replicaWatches = database.replicas().stream()
                .map(url -> new ReplicaWatch(url, primary, replicas))
                .toList();
        addressWatch = new AddressWatch(database, primary, status, addressProof, tap::fail);
    }

    /** The binlog connection was opened between two others to one server, so it leads there too. */
    void awaitStart() throws SQLException, InterruptedException, ExecutionException, TimeoutException {
        CompletableFuture.anyOf(tap.started(), tap.ended()).get(START_LIMIT.toMillis(), MILLISECONDS);
        addressWatch.start();
        for (int nth = 0; nth < Inspections.THREADS; nth++) {
            workers.start("inspect-" + nth, inspections::serve);
        }
        workers.start("cascades", childSearches::serve);
        workers.start("joins", joinSearches::serve);
        Settling settling = new Settling(
                tap.visibility(),
                tap.landmarks(),
                replicas,
                horizon -> followers.forEach(follower -> follower.settle(horizon)));
        workers.start("settle", () -> settling.serve(new StatusOfPrimary(), pace));
        replicaWatches.forEach(watch -> workers.start("replica", watch::serve));
    }

    List<Replicas.Standing> replicas() {
        return replicas.standings();
    }

    /**
     * Completes with the binlog's present end when the stream has passed it, on a server that the address still leads
     * to.
     */
    CompletableFuture<BinlogPosition> catchUp() {
        CompletableFuture<?> sameServer = addressProof.coverNow();
        return ask(this::readEnd)
                .map(end -> CompletableFuture.allOf(sameServer, tap.progress().passing(end.position()))
                        .thenApply(passed -> end.position()))
                .orElseGet(
                        () -> CompletableFuture.failedFuture(new IllegalStateException("The server cannot be asked.")));
    }

    /** Each look is a sample of the lag too, unless the stream has yet to pass the last one. */
    private Visibility.End readEnd(Primary primary) throws SQLException {
        long began = System.nanoTime();
        long readAt = tap.visibility().clock().now();
        BinlogPosition streamed = tap.progress().reached().position();
        BinlogPosition end = primary.end();
        if (end.isBefore(streamed)) {
            throw new BrokenHistory("The binlog has been reset.");
        }
        if (sample.lag().isDone()) {
            sample = new Sample(began, tap.progress().passing(end).handle((done, failure) -> {
                hasCaughtUp = hasCaughtUp || failure == null;
                return Duration.ofNanos(System.nanoTime() - began);
            }));
        }
        Visibility.End read = new Visibility.End(readAt, end);
        lastEnd = read;
        return read;
    }

    /** Has {@link #monitor} return. */
    void end() {
        tap.ended().complete(null);
    }

    /** Whether the server cannot be asked, although the stream still works. */
    boolean isCutOff() {
        return doubt().isPresent();
    }

    private Optional<String> doubt() {
        return status.obstacle().or(addressProof::obstacle);
    }

    /** Why no fence would pass now, if none would. */
    Optional<String> obstacle() {
        return doubt().or(() -> hasCaughtUp && lag().compareTo(LONGEST_USEFUL_LAG) < 0
                ? Optional.empty()
                : Optional.of("The stream is catching up."));
    }

    /** How long the stream took, or has taken so far, to reach an end that was read lately. */
    Duration lag() {
        Sample latest = sample;
        return latest.lag().getNow(latest.age());
    }

    /** Returns when the session has been cut short, and throws when it has failed. */
    void monitor() throws InterruptedException, ExecutionException {
        ask(this::noteLineage);
        for (long checks = 1; !endsWithin(ROLE_CHECK_INTERVAL); checks++) {
            checkState(workers.areAlive(), "A bug has ended one of the stream's threads.");
            ask(this::checkRole);
            logDoubt();
            if (checks % ROLE_CHECKS_PER_MEND_CHECK == 0) {
                tap.retryRefused();
            }
        }
    }

    /** Empty if the server could not be asked. A new status connection has its role checked before any fence. */
    private <T> Optional<T> ask(StatusConnection.Question<T> question) {
        try {
            return tap.hasEnded() ? Optional.empty() : Optional.of(status.ask(question));
        } catch (OtherServer | RuntimeException evidence) {
            tap.fail(evidence);
            return Optional.empty();
        } catch (SQLException mayPass) {
            return Optional.empty();
        }
    }

    private boolean checkRole(Primary primary) throws SQLException {
        primary.checkNotReplica();
        primary.checkCluster();
        return noteLineage(primary);
    }

    private boolean noteLineage(Primary primary) throws SQLException {
        database.address().noteLineage(primary);
        return true;
    }

    private boolean endsWithin(Duration time) throws InterruptedException, ExecutionException {
        try {
            tap.ended().get(time.toMillis(), MILLISECONDS);
            return true;
        } catch (TimeoutException stillStreaming) {
            return false;
        }
    }

    private void logDoubt() {
        Optional<String> doubt = doubt();
        if (doubt.isPresent() && !doubtLogged) {
            LOG.warn("{} The stream goes on, but fences are held back.", doubt.get());
        } else if (doubt.isEmpty() && doubtLogged) {
            LOG.info("The same server answers again.");
        }
        doubtLogged = doubt.isPresent();
    }

    @Override
    public void close() {
        addressWatch.close();
        workers.stop();
        status.close();
    }

    private final class StatusOfPrimary implements Settling.Server {
        @Override
        public Optional<Visibility.End> lastEnd() {
            return Optional.ofNullable(lastEnd);
        }

        @Override
        public Optional<Visibility.End> readEnd() {
            return ask(Session.this::readEnd);
        }

        @Override
        public Optional<Commits> readCommits() {
            return ask(Commits::of);
        }
    }
}
