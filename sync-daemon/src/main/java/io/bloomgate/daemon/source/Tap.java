package io.bloomgate.daemon.source;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.Progress;
import io.bloomgate.daemon.source.binlog.BinlogReader;
import io.bloomgate.daemon.source.binlog.Event;
import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.binlog.TableMap;
import io.bloomgate.daemon.source.cascade.ChildSearch;
import io.bloomgate.daemon.source.cascade.JoinSearch;
import io.bloomgate.daemon.source.inspect.Server;
import io.bloomgate.daemon.source.settle.Landmarks;
import io.bloomgate.daemon.source.settle.Visibility;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sees every event of one binlog connection. Each is decoded into keys, known to be harmless, or reported as missed to
 * the filters that it can reach; only then does the position that fences wait for move.
 *
 * <p>{@link #onEvent} runs on the binlog client's thread, and never asks the database. Other threads take its
 * questions, and bring each {@link #answer} back between two events. This object's lock guards all {@link Watch}es.
 */
public final class Tap implements BinlogReader.Sink {
    /** The rows that have lately gained a parent may take this part of the heap, and deleted parents as much. */
    private static final int RECENT_ROWS_HEAP_DIVISOR = 8;

    private final Server server;
    private final Checkpoint start;
    private final Progress progress;
    private final Visibility visibility;
    private final Landmarks landmarks;
    private final CompletableFuture<Void> started = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final BlockingQueue<Watch> toInspect = new LinkedBlockingQueue<>();
    private final Semaphore deletesWaiting = new Semaphore(0);
    private final Semaphore joinsWaiting = new Semaphore(0);

    @GuardedBy("this")
    private final List<Watch> watches = new ArrayList<>();

    @GuardedBy("this")
    private final Watch.Shared shared;

    @GuardedBy("this")
    private final Rows rows;

    @GuardedBy("this")
    private final Statements statements;

    @GuardedBy("this")
    private String file = "";

    @GuardedBy("this")
    private long fileCreated;

    @GuardedBy("this")
    private boolean fileEndedCleanly;

    /** False from a table map to the end of its rows, which need it, and from a rotation to the next file's start. */
    @GuardedBy("this")
    private boolean mayResume;

    /** Null until the server has shown that it sends the binlog that was asked for. */
    @GuardedBy("this")
    private @Nullable Checkpoint passed;

    private volatile boolean gotAnywhere;

    /**
     * @param end of the binlog when the connection was prepared
     * @param unrelated the tables whose statement-form writes reach no filter, by the operator's word
     */
    Tap(
            Server server,
            boolean isOnlyServer,
            Checkpoint start,
            BinlogPosition end,
            Visibility visibility,
            List<TablePattern> unrelated) {
        this.visibility = visibility;
        this.server = server;
        this.start = start;
        progress = new Progress(start);
        landmarks = new Landmarks(start.position(), () -> progress.reached().position());
        RecentRows.Shared recentRows =
                new RecentRows.Shared(visibility.clock(), Runtime.getRuntime().maxMemory() / RECENT_ROWS_HEAP_DIVISOR);
        shared = new Watch.Shared(
                server, isOnlyServer, end, new XaLedger(this::onForgottenXa, visibility::noteXaCommit), recentRows);
        rows = new Rows(watches, server);
        statements = new Statements(watches, server, unrelated);
        ended.whenComplete((restart, failure) -> progress.end());
    }

    /** Before the first event. Its definitions must be given an inspection next, or be told to await one. */
    synchronized Watch watch(FilterSpec spec, Changes changes, Checkpoint from) {
        Watch watch = new Watch(spec, changes, from, shared);
        watches.add(watch);
        return watch;
    }

    Progress progress() {
        return progress;
    }

    /** Completes once the server has shown that it sends the binlog that was asked for. */
    CompletableFuture<Void> started() {
        return started;
    }

    /** Completes normally when the session is cut short, and exceptionally when the stream has failed. */
    CompletableFuture<Void> ended() {
        return ended;
    }

    @Override
    public boolean hasEnded() {
        return ended.isDone();
    }

    /** Whether the stream got past its start, or showed that there was nothing more. */
    boolean gotAnywhere() {
        return gotAnywhere;
    }

    public void fail(Throwable cause) {
        ended.completeExceptionally(cause);
    }

    /** The filters whose tables must be inspected. Each is there at most once, until it has its answer. */
    BlockingQueue<Watch> toInspect() {
        return toInspect;
    }

    void awaitDeletes(Duration longest) throws InterruptedException {
        if (deletesWaiting.tryAcquire(longest.toMillis(), MILLISECONDS)) {
            deletesWaiting.drainPermits();
        }
    }

    Map<Watch, ChildSearch> takeSearches() {
        return take(watch -> watch.cascading().takeSearch());
    }

    Map<Watch, JoinSearch> awaitJoinSearches() throws InterruptedException {
        joinsWaiting.acquire();
        return take(watch -> watch.joining().takeSearch());
    }

    private synchronized <T> Map<Watch, T> take(Function<Watch, @Nullable T> searchOf) {
        Map<Watch, T> searches = new LinkedHashMap<>();
        for (Watch watch : watches) {
            T search = searchOf.apply(watch);
            if (search != null) {
                searches.put(watch, search);
            }
        }
        return searches;
    }

    synchronized boolean needsSnapshots() {
        return watches.stream().anyMatch(watch -> watch.cascading().needsSnapshots());
    }

    /** Runs a step on one filter between two events, and passes on what has come of it. */
    synchronized void answer(Watch watch, FilterStep step) throws InterruptedException {
        if (!hasEnded()) {
            step.run();
            watch.report();
            collectQuestions(watch);
        }
    }

    synchronized void retryRefused() {
        for (Watch watch : watches) {
            watch.definitions().retryIfRefused();
            collectQuestions(watch);
        }
    }

    Landmarks landmarks() {
        return landmarks;
    }

    Visibility visibility() {
        return visibility;
    }

    /** Forgets the rows that every snapshot has. */
    synchronized void dropRowsBefore(long time) {
        watches.forEach(watch -> watch.cascading().dropRowsBefore(time));
    }

    @Override
    public void onEvent(Event event, long nextOffset) throws IOException, InterruptedException {
        Checkpoint reached;
        synchronized (this) {
            if (hasEnded()) {
                return;
            }
            BinlogPosition end = new BinlogPosition(file, nextOffset);
            if (!handle(event, end)) {
                return;
            }
            mayResume = true;
            if (passed != null && passed.position().isBefore(end)) {
                gotAnywhere = true;
                pass(end);
            }
            reached = passed;
        }
        // After the filters, so that no fence passes a place that they have not heard of.
        if (reached != null) {
            progress.reach(reached);
            started.complete(null);
        }
    }

    /** Returns whether a stream could resume after this event. The binlog's end always follows such a one. */
    @GuardedBy("this")
    private boolean handle(Event event, BinlogPosition end) throws IOException, InterruptedException {
        if (event instanceof RowEvent changed) {
            rows.onRows(changed);
        } else if (event instanceof TableMap map) {
            mayResume = false;
            rows.onTableMap(map);
        } else if (event instanceof Query query) {
            if (!query.sql().equals("BEGIN") && !query.sql().equals("COMMIT")) {
                shared.xa().onStatement(query.sql());
                statements.onStatement(query, placeOf(end));
            }
            // MariaDB sends a comment in place of an event that was not asked for, even amid a statement's rows.
            return !query.sql().startsWith("# Dummy");
        } else if (event instanceof Event.Mark mark) {
            return handle(mark, end);
        } else if (event instanceof Event.Rotation rotation) {
            mayResume = false;
            onRotation(rotation);
        } else if (event instanceof Event.FileStart fileStart) {
            onNewFile(fileStart.createdAtMillis());
            return true;
        } else if (event instanceof Event.Unknown unknown) {
            // It may be DDL, so the tables are inspected again too.
            statements.loseTrackOfAll(
                    "the binlog has an event of type " + unknown.type() + ", which cannot be decoded", placeOf(end));
        }
        return false;
    }

    @GuardedBy("this")
    private BinlogPosition lastPassed() {
        return passed == null ? start.position() : passed.position();
    }

    /** An event within a compressed transaction has no place of its own, but lies beyond the last that was passed. */
    @GuardedBy("this")
    private BinlogPosition placeOf(BinlogPosition end) {
        BinlogPosition last = lastPassed();
        return last.isBefore(end) ? end : new BinlogPosition(last.file(), last.offset() + 1);
    }

    @GuardedBy("this")
    private boolean handle(Event.Mark mark, BinlogPosition end) {
        switch (mark) {
            case STOP -> fileEndedCleanly = true;
            case HEARTBEAT -> gotAnywhere = true;
            case TRANSACTION_START -> {
                shared.xa().beginTransaction();
                rows.forgetTables();
                landmarks.noteTransaction(lastPassed());
            }
            case INCIDENT -> statements.missAll("the binlog has an incident: the server could not log a change");
            case ROW_FRAGMENT -> rows.onFragment();
            case FILE_NOTE -> landmarks.noteFileNote(end);
            case BOUNDARY, IGNORABLE, PREAMBLE -> {}
        }
        // Aurora writes ignorable events of its own, and one may be the last in the binlog.
        return mark == Event.Mark.BOUNDARY
                || mark == Event.Mark.FILE_NOTE
                || mark == Event.Mark.INCIDENT
                || (mark == Event.Mark.IGNORABLE && mayResume);
    }

    @GuardedBy("this")
    private void onRotation(Event.Rotation rotation) {
        if (file.isEmpty()) {
            if (!rotation.to().equals(start.position()) || rotation.serverId() != server.serverId()) {
                throw new BrokenHistory("The binlog connection leads to another server or position.");
            }
        } else if (!rotation.writtenToFile() && !rotation.to().file().equals(file)) {
            if (fileEndedCleanly) {
                watches.forEach(watch -> watch.changes().restarted());
            } else {
                statements.missAll("the database crashed, and its binlog may lack the last commits");
            }
        }
        file = rotation.to().file();
    }

    @GuardedBy("this")
    private void onNewFile(long createdAt) {
        fileCreated = createdAt;
        fileEndedCleanly = false;
        if (passed == null) {
            if (start.fileCreated() != 0 && start.fileCreated() != fileCreated) {
                throw new BrokenHistory("The binlog has been reset.");
            }
            pass(start.position());
        }
    }

    private synchronized void onForgottenXa() {
        for (Watch watch : watches) {
            watch.onUnknownRowsShown("an XA transaction committed whose rows are no longer known");
        }
    }

    @GuardedBy("this")
    private void pass(BinlogPosition position) {
        Checkpoint checkpoint = new Checkpoint(server.identity(), position, fileCreated);
        passed = checkpoint;
        for (Watch watch : watches) {
            watch.pass(checkpoint);
            collectQuestions(watch);
        }
    }

    private void collectQuestions(Watch watch) {
        Review review = watch.definitions().review();
        if (review != null && review.takeNeedOfInspection()) {
            toInspect.add(watch);
        }
        if (watch.cascading().hasDeletesWaiting() && deletesWaiting.availablePermits() == 0) {
            deletesWaiting.release();
        }
        if (watch.joining().hasChangesWaiting() && joinsWaiting.availablePermits() == 0) {
            joinsWaiting.release();
        }
    }
}
