package io.bloomgate.daemon.source.connection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.ImmutableList;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.dispatch.ChangeListener;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.Follower;
import io.bloomgate.daemon.source.dispatch.InspectionResult;
import io.bloomgate.daemon.source.dispatch.SchemaTracker;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.dispatch.TablesSubscriber;
import io.bloomgate.daemon.source.schema.TableLockedException;
import io.bloomgate.daemon.source.server.BinlogFiles;
import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.OtherServerException;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import io.bloomgate.daemon.threads.Pace;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one server's binlog through one {@link StreamSession} after another, whether the daemon leads or not. Each
 * starts at the earliest of the filters' checkpoints. If the binlog cannot be replayed from a filter's checkpoint, that
 * filter loses its trust, and follows the binlog from its end.
 */
public final class ServerStream {
    /** The state of the daemon's connection to the server. */
    public enum Contact {
        /** The stream is connecting, or has yet to catch up with the binlog's end. */
        CONNECTING,
        STREAMING,
        CUT_OFF
    }

    private static final Logger LOG = LoggerFactory.getLogger(ServerStream.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);
    /** After this many sessions in a row with no progress, the filters lose trust and skip to the binlog's end. */
    private static final int MAX_FRUITLESS_SESSIONS = 3;

    /** No reader waits longer for a fence. */
    private static final Duration LONGEST_HELD_FENCE = Duration.ofSeconds(3);

    /**
     * The time from a {@link #pause} until the next session has opened or failed.
     *
     * @param caughtUp one read of the binlog's end after that, which all fences of the meantime share
     */
    private record Restart(CompletableFuture<Void> over, CompletableFuture<BinlogPosition> caughtUp) {}

    private final Database database;
    private final TablesSubscriber tables;
    private final Duration settleWindow;
    private final List<TablePattern> unrelated;
    private final ChangeClock clock;
    private final Pace pace = new Pace();
    private final BinlogConnection.Opener opener;

    // These five belong to the thread that runs follow(), or while that is paused, to the thread that paused it.
    private List<Subscriber> subscribers = List.of();
    private List<Follower> followers = List.of();
    private boolean gapReported;
    private int fruitlessSessions;
    private boolean wasCutShort;

    /** Written under this object's lock. No session opens before the first {@link #resume}. */
    private volatile boolean paused = true;

    @GuardedBy("this")
    private boolean isIdle = true;

    private volatile @Nullable Restart restart;
    private volatile @Nullable StreamSession session;
    private volatile @Nullable ServerInfo server;
    private volatile @Nullable String problem;

    ServerStream(
            Database database,
            TablesSubscriber tables,
            Settings settings,
            List<TablePattern> unrelated,
            ChangeClock clock,
            BinlogConnection.Opener opener) {
        this.opener = opener;
        this.database = database;
        this.tables = tables;
        this.settleWindow = settings.settleWindow();
        this.unrelated = unrelated;
        this.clock = clock;
    }

    /** Call this only while paused. */
    void setSubscribers(List<Subscriber> next) {
        subscribers = next;
        followers = ImmutableList.<Follower>builder().addAll(next).add(tables).build();
    }

    /** Limits how often the server is asked for its status. */
    Pace pace() {
        return pace;
    }

    List<ReplicaVisibility.ReplicaStatus> replicas() {
        StreamSession current = session;
        return current != null
                ? current.replicas()
                : database.replicas().stream()
                        .map(url -> new ReplicaVisibility.ReplicaStatus(
                                url.address(), null, "The stream is not connected."))
                        .toList();
    }

    /** Reads the binlog's end, and completes with it when the filters have been handed all changes up to there. */
    CompletableFuture<BinlogPosition> catchUp() {
        StreamSession current = session;
        CompletableFuture<BinlogPosition> attempt = current == null
                ? CompletableFuture.failedFuture(new IllegalStateException("The stream is not connected."))
                : current.catchUp();
        // A restart for one filter must not fail the others' fences. They wait, and a later end serves them as well.
        return attempt.exceptionallyCompose(failure -> {
            Restart last = restart;
            if (last != null && !last.over().isDone()) {
                return last.caughtUp();
            }
            return Objects.equals(session, current) ? attempt : catchUp();
        });
    }

    private synchronized void beginRestart() {
        paused = true;
        Restart last = restart;
        if (session != null && (last == null || last.over().isDone())) {
            CompletableFuture<Void> over =
                    new CompletableFuture<Void>().orTimeout(LONGEST_HELD_FENCE.toNanos(), NANOSECONDS);
            restart = new Restart(over, over.thenCompose(opened -> catchUp()));
        }
    }

    private void endRestart() {
        Optional.ofNullable(restart).ifPresent(last -> last.over().complete(null));
    }

    /** Why no fence would pass now, if none would. */
    Optional<String> obstacle() {
        StreamSession current = session;
        if (current == null) {
            return Optional.of(problem == null ? "The stream" + ofWhichServer() + " is connecting." : problem);
        }
        return current.obstacle();
    }

    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    Optional<Duration> lag() {
        return Optional.ofNullable(session).map(StreamSession::lag);
    }

    Optional<ServerInfo> server() {
        return Optional.ofNullable(server);
    }

    Contact contact() {
        StreamSession current = session;
        if (current == null ? problem != null : current.isCutOff()) {
            return Contact.CUT_OFF;
        }
        return obstacle().isEmpty() ? Contact.STREAMING : Contact.CONNECTING;
    }

    /** Ends the session, and opens none until {@link #resume}. */
    void pause() {
        beginRestart();
        StreamSession current = session;
        if (current != null) {
            current.end();
        }
    }

    synchronized void awaitPaused() throws InterruptedException {
        while (!isIdle) {
            wait();
        }
    }

    synchronized void resume() {
        paused = false;
        notifyAll();
    }

    /** The binlog files that the server has now, or empty if it cannot be asked. Call this only while paused. */
    Optional<BinlogFiles> binlogs() {
        try (PrimaryConnection primary = database.connect()) {
            return Optional.of(checkCheckpoints(primary));
        } catch (SQLException | RuntimeException e) {
            onFailure(e);
            return Optional.empty();
        }
    }

    /** Runs until the thread is interrupted. */
    void follow() throws InterruptedException {
        Duration delay = Duration.ZERO;
        while (!Thread.interrupted()) {
            idle(delay);
            delay = Duration.ZERO;
            try (PrimaryConnection primary = database.connect()) {
                checkCheckpoints(primary);
                gapReported = false;
                fruitlessSessions %= MAX_FRUITLESS_SESSIONS;
                stream(primary);
            } catch (SQLException | ExecutionException | TimeoutException | RuntimeException e) {
                onFailure(e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e);
                delay = RETRY_PAUSE;
            }
        }
    }

    private synchronized void idle(Duration atLeast) throws InterruptedException {
        isIdle = true;
        notifyAll();
        long until = System.nanoTime() + atLeast.toNanos();
        while (paused || until - System.nanoTime() > 0) {
            NANOSECONDS.timedWait(this, paused ? Long.MAX_VALUE : until - System.nanoTime());
        }
        isIdle = false;
    }

    private BinlogFiles checkCheckpoints(PrimaryConnection primary) throws SQLException {
        server = primary.server();
        BinlogFiles binlogs = primary.binlogFiles();
        followers.forEach(follower -> checkCheckpoint(follower, binlogs));
        return binlogs;
    }

    private String ofWhichServer() {
        return database.isOnlyServer() ? "" : " from " + database.url().address();
    }

    private void checkCheckpoint(Follower follower, BinlogFiles binlogs) {
        follower.checkpoint().ifPresent(checkpoint -> {
            if (!checkpoint.server().equals(binlogs.server())) {
                follower.loseCheckpoint(
                        "another server now answers at " + database.url().address());
            } else if (!binlogs.canReplayFrom(checkpoint)) {
                follower.loseCheckpoint("the binlog since the last position has been purged, or is too long to replay");
            } else if (fruitlessSessions >= MAX_FRUITLESS_SESSIONS) {
                follower.loseCheckpoint("the stream could not get past an event");
            }
        });
    }

    private void stream(PrimaryConnection primary)
            throws SQLException, InterruptedException, ExecutionException, TimeoutException {
        // Read the end before any scan can begin, or rows committed between the two would be missed.
        Checkpoint end = new Checkpoint(primary.server().identity(), primary.end(), 0);
        Checkpoint start = followers.stream()
                .flatMap(follower -> follower.checkpoint().stream())
                .min(Comparator.comparing(Checkpoint::position))
                .orElse(end);
        PrimaryVisibility visibility = new PrimaryVisibility(clock, settleWindow);
        if (primary.hasRunXaCommit()) {
            visibility.assumeEarlierXaCommit();
        }
        ChangeQueue changes = new ChangeQueue();
        EventDispatcher dispatcher = new EventDispatcher(
                primary.server(), database.isOnlyServer(), start, end.position(), visibility, unrelated, changes);
        dispatcher.ended().whenComplete((cutShort, failure) -> changes.close());
        Map<Subscription, Subscriber> subscriptions = new LinkedHashMap<>();
        for (Subscriber subscriber : subscribers) {
            subscriptions.put(subscription(subscriber, dispatcher, primary, end), subscriber);
        }
        PrimaryVisibility ofTables = visibility.twin();
        dispatcher.followTables(tables.subscribe(end), ofTables);
        StreamSession opening = new StreamSession(database, primary, dispatcher, subscriptions, pace, horizon -> {
            subscriptions.values().forEach(subscriber -> subscriber.onVisible(horizon));
            tables.onVisible(horizon.visibleBefore(ofTables.visible()));
        });
        try (opening) {
            opener.open(new BinlogConnection(database.url(), primary, start.position(), dispatcher, changes));
            opening.awaitStart();
            session = opening;
            if (problem != null) {
                problem = null;
                LOG.info("The stream{} is connected again.", ofWhichServer());
            }
            if (!paused) {
                endRestart();
                opening.monitor();
            }
        } finally {
            session = null;
            opening.end();
            followers.forEach(Follower::unsubscribe);
            wasCutShort = paused;
            if (dispatcher.started().isDone()) {
                fruitlessSessions = dispatcher.gotAnywhere() || wasCutShort ? 0 : fruitlessSessions + 1;
            }
        }
    }

    private Subscription subscription(
            Subscriber subscriber, EventDispatcher dispatcher, PrimaryConnection primary, Checkpoint end)
            throws SQLException {
        Optional<InspectionResult> last = subscriber.lastInspected();
        ChangeListener changes = subscriber.subscribe(end);
        Subscription subscription = dispatcher.subscription(
                subscriber.spec(), changes, subscriber.checkpoint().orElse(end));
        SchemaTracker schemaTracker = subscription.schemaTracker();
        try {
            // A takeover must be quick, so it reuses the last inspection. After a failure that would be unsafe,
            // since the tables may have changed without a trace in the binlog.
            schemaTracker.adopt(
                    wasCutShort && last.isPresent() ? last.get() : InspectionResult.of(subscriber, primary));
        } catch (TableLockedException locked) {
            last.ifPresentOrElse(
                    schemaTracker::adopt,
                    () -> schemaTracker.holdFences("its tables have yet to be inspected, and " + locked.getMessage()));
        }
        return subscription;
    }

    String address() {
        return database.url().address();
    }

    private void onFailure(Throwable failure) {
        endRestart();
        wasCutShort = false;
        String explanation =
                failure instanceof SQLException || failure instanceof Refusal || failure instanceof BinlogGapException
                        ? database.explain(failure)
                        : "The stream" + ofWhichServer() + " failed (" + RootCause.of(failure) + ").";
        if (!explanation.equals(problem)) {
            problem = explanation;
            LOG.warn("{} No fence passes until this is mended.", explanation);
            LOG.debug("The failure in full:", failure);
        }
        if (!gapReported
                && (failure instanceof Refusal
                        || failure instanceof BinlogGapException
                        || failure instanceof OtherServerException)) {
            gapReported = true;
            followers.forEach(follower -> follower.loseCheckpoint("the binlog may not hold every change"));
        }
    }
}
