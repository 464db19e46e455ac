package io.bloomgate.daemon.source;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.inspect.Binlogs;
import io.bloomgate.daemon.source.inspect.Database;
import io.bloomgate.daemon.source.inspect.OtherServer;
import io.bloomgate.daemon.source.inspect.Primary;
import io.bloomgate.daemon.source.inspect.Server;
import io.bloomgate.daemon.source.inspect.TableLocked;
import io.bloomgate.daemon.source.inspect.Throttle;
import io.bloomgate.daemon.source.settle.Replicas;
import io.bloomgate.daemon.source.settle.SettleClock;
import io.bloomgate.daemon.source.settle.Visibility;
import io.bloomgate.daemon.threads.Pace;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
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
 * Follows one server's binlog through one {@link Session} after another, whether the daemon leads or not. Each starts
 * at the earliest of the filters' checkpoints. A filter whose checkpoint the binlog does not go on from loses its
 * trust, and follows it from its end.
 */
public final class Capture {
    /** How the daemon stands with the database. */
    public enum Contact {
        /** Or catching up. */
        CONNECTING,
        STREAMING,
        CUT_OFF
    }

    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);
    /** After this many sessions that connect and get nowhere, the event in their way is skipped by starting afresh. */
    private static final int MAX_FRUITLESS_SESSIONS = 3;

    private final Database database;
    private final List<? extends Follower> followers;
    private final Duration settleWindow;
    private final List<TablePattern> unrelated;
    private final Throttle.Limits lookUpLimits;
    private final SettleClock clock;
    private final Pace pace = new Pace();
    private final BinlogConnection.Opener opener;

    // Only the thread that follows uses these three, and the one that has paused it.
    private boolean gapReported;
    private int fruitlessSessions;
    private boolean wasCutShort;

    /** Written under this object's lock. It begins paused. */
    private volatile boolean paused = true;

    @GuardedBy("this")
    private boolean isIdle = true;

    private volatile @Nullable Session session;
    private volatile @Nullable Server server;
    private volatile @Nullable String problem;

    Capture(
            Database database,
            List<? extends Follower> followers,
            Settings settings,
            List<TablePattern> unrelated,
            SettleClock clock,
            BinlogConnection.Opener opener) {
        this.opener = opener;
        this.database = database;
        this.followers = followers;
        this.settleWindow = settings.settleWindow();
        this.lookUpLimits = Throttle.Limits.of(settings);
        this.unrelated = unrelated;
        this.clock = clock;
    }

    /** Of the requests for the server's status. */
    Pace pace() {
        return pace;
    }

    /** Each listed replica. */
    List<Replicas.Standing> replicas() {
        Session current = session;
        return current != null
                ? current.replicas()
                : database.replicas().stream()
                        .map(url -> new Replicas.Standing(url.address(), null, "The stream is not connected."))
                        .toList();
    }

    /** Reads the binlog's end, and completes with it when the filters have been handed all changes up to there. */
    CompletableFuture<BinlogPosition> catchUp() {
        Session current = session;
        return current == null
                ? CompletableFuture.failedFuture(new IllegalStateException("The stream is not connected."))
                : current.catchUp();
    }

    /** Why no fence would pass now, if none would. */
    Optional<String> obstacle() {
        Session current = session;
        if (current == null) {
            return Optional.of(problem == null ? "The stream" + ofWhichServer() + " is connecting." : problem);
        }
        return current.obstacle();
    }

    /** Why the stream has failed, if it has. */
    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    Optional<Duration> lag() {
        return Optional.ofNullable(session).map(Session::lag);
    }

    Optional<Server> server() {
        return Optional.ofNullable(server);
    }

    Contact contact() {
        Session current = session;
        if (current == null ? problem != null : current.isCutOff()) {
            return Contact.CUT_OFF;
        }
        return obstacle().isEmpty() ? Contact.STREAMING : Contact.CONNECTING;
    }

    /** Ends the session, and opens none until {@link #resume}. */
    void pause() {
        synchronized (this) {
            paused = true;
        }
        Session current = session;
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

    /** While it is paused: the binlog files that the server has now, if it can be asked. */
    Optional<Binlogs> binlogs() {
        try (Primary primary = database.connect()) {
            return Optional.of(checkCheckpoints(primary));
        } catch (SQLException | RuntimeException e) {
            onFailure(e);
            return Optional.empty();
        }
    }

    /** Runs until the thread is interrupted. */
    void follow() throws InterruptedException {
        Duration rest = Duration.ZERO;
        while (!Thread.interrupted()) {
            idle(rest);
            rest = Duration.ZERO;
            try (Primary primary = database.connect()) {
                checkCheckpoints(primary);
                gapReported = false;
                fruitlessSessions %= MAX_FRUITLESS_SESSIONS;
                stream(primary);
            } catch (SQLException | ExecutionException | TimeoutException | RuntimeException e) {
                onFailure(e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e);
                rest = RETRY_PAUSE;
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

    private Binlogs checkCheckpoints(Primary primary) throws SQLException {
        server = primary.server();
        Binlogs binlogs = primary.binlogs();
        followers.forEach(follower -> checkCheckpoint(follower, binlogs));
        return binlogs;
    }

    private String ofWhichServer() {
        return database.isOnlyServer() ? "" : " from " + database.url().address();
    }

    private void checkCheckpoint(Follower follower, Binlogs binlogs) {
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

    private void stream(Primary primary)
            throws SQLException, InterruptedException, ExecutionException, TimeoutException {
        // The end is read first: a scan that began before it could miss the rows in between.
        Checkpoint end = new Checkpoint(primary.server().identity(), primary.end(), 0);
        Checkpoint start = followers.stream()
                .flatMap(follower -> follower.checkpoint().stream())
                .min(Comparator.comparing(Checkpoint::position))
                .orElse(end);
        Tap tap = new Tap(
                primary.server(),
                database.isOnlyServer(),
                start,
                end.position(),
                new Visibility(clock, settleWindow),
                unrelated);
        Map<Watch, Follower> watches = new LinkedHashMap<>();
        for (Follower follower : followers) {
            watches.put(watch(follower, tap, primary, end), follower);
        }
        Session opening = new Session(database, primary, tap, watches, pace, lookUpLimits);
        BinlogConnection binlog = opener.open(database.url(), primary, start.position(), tap);
        try (opening) {
            opening.awaitStart();
            session = opening;
            if (problem != null) {
                problem = null;
                LOG.info("The stream{} is connected again.", ofWhichServer());
            }
            if (!paused) {
                opening.monitor();
            }
        } finally {
            session = null;
            opening.end();
            followers.forEach(Follower::stopWatching);
            binlog.close();
            wasCutShort = paused;
            if (tap.started().isDone()) {
                fruitlessSessions = tap.gotAnywhere() || wasCutShort ? 0 : fruitlessSessions + 1;
            }
        }
    }

    private Watch watch(Follower follower, Tap tap, Primary primary, Checkpoint end) throws SQLException {
        Optional<Inspected> last = follower.lastInspected();
        Changes changes = follower.startWatching(end);
        Watch watch = tap.watch(follower.spec(), changes, follower.checkpoint().orElse(end));
        Definitions definitions = watch.definitions();
        try {
            // After a failure the tables may have changed unlogged. A takeover must be quick.
            definitions.adopt(wasCutShort && last.isPresent() ? last.get() : Inspected.of(follower, primary));
        } catch (TableLocked locked) {
            last.ifPresentOrElse(
                    definitions::adopt,
                    () -> definitions.beUncertain("its tables have yet to be inspected, and " + locked.getMessage()));
        }
        return watch;
    }

    String address() {
        return database.url().address();
    }

    private void onFailure(Throwable failure) {
        wasCutShort = false;
        String explanation =
                failure instanceof SQLException || failure instanceof Refusal || failure instanceof BrokenHistory
                        ? database.explain(failure)
                        : "The stream" + ofWhichServer() + " failed (" + RootCause.of(failure) + ").";
        if (!explanation.equals(problem)) {
            problem = explanation;
            LOG.warn("{} No fence passes until this is mended.", explanation);
            LOG.debug("The failure in full:", failure);
        }
        if (!gapReported
                && (failure instanceof Refusal || failure instanceof BrokenHistory || failure instanceof OtherServer)) {
            gapReported = true;
            followers.forEach(follower -> follower.loseCheckpoint("the binlog may not hold every change"));
        }
    }
}
