package io.bloomgate.daemon.source.dispatch;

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
import io.bloomgate.daemon.source.dependents.DependentSearch;
import io.bloomgate.daemon.source.dependents.Link;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.sql.StatementEffect;
import io.bloomgate.daemon.source.visibility.CommitPositions;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sees every event of one binlog connection. Each is decoded into keys, known to be harmless, or reported as missed to
 * the filters that it can reach; only then does the position that fences wait for move.
 *
 * <p>{@link #onEvent} runs on the binlog client's thread, and never asks the database. Other threads take its
 * questions, and bring each {@link #answer} back between two events. This object's lock guards every
 * {@link Subscription}.
 *
 * <p>It changes no filter itself. What it has for the filters goes into one {@link ChangeSink}, and so does each move
 * of the position, behind the changes that lead up to it.
 */
public final class EventDispatcher implements BinlogReader.Sink {
    /** The rows that have lately gained a parent may take this much, and the changes that wait for look-ups as much. */
    private static final long LINKED_ROWS_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private final ServerInfo server;
    private final Checkpoint start;
    private final Progress progress;

    /** How far the sink has been given every change, which is ahead of {@link #progress}. */
    private final Progress dispatched;

    private final PrimaryVisibility visibility;
    private final CommitPositions commitPositions;
    private final ChangeSink sink;
    private final CompletableFuture<Void> started = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    @GuardedBy("this")
    private Consumer<Subscription> inspector = subscription -> {};

    @GuardedBy("this")
    private Runnable searcher = () -> {};

    @GuardedBy("this")
    private final List<Subscription> subscriptions = new ArrayList<>();

    @GuardedBy("this")
    private final Subscription.ConnectionContext shared;

    @GuardedBy("this")
    private final RowDispatcher rows;

    @GuardedBy("this")
    private final StatementDispatcher statements;

    @GuardedBy("this")
    private Optional<TablesDispatcher> tables = Optional.empty();

    @GuardedBy("this")
    private String file = "";

    @GuardedBy("this")
    private long fileCreated;

    @GuardedBy("this")
    private boolean fileEndedCleanly;

    /**
     * Whether a stream could resume after the last event. It could not between a table map and the end of the rows that
     * need it, nor between a rotation and the next file's first event.
     */
    @GuardedBy("this")
    private boolean mayResume;

    /**
     * The last checkpoint that the events have passed. Null until the server has shown that it sends the binlog that
     * was asked for.
     */
    @GuardedBy("this")
    private @Nullable Checkpoint passed;

    private volatile boolean gotAnywhere;

    /**
     * @param end where the binlog ended when the connection was prepared
     * @param unrelated the tables whose statement-form writes, the operator says, cannot reach a filter's tables
     */
    public EventDispatcher(
            ServerInfo server,
            boolean isOnlyServer,
            Checkpoint start,
            BinlogPosition end,
            PrimaryVisibility visibility,
            List<TablePattern> unrelated,
            ChangeSink sink) {
        this.sink = sink;
        this.visibility = visibility;
        this.server = server;
        this.start = start;
        progress = new Progress(start);
        dispatched = new Progress(start);
        commitPositions =
                new CommitPositions(start.position(), () -> progress.reached().position());
        shared = new Subscription.ConnectionContext(
                server,
                isOnlyServer,
                end,
                // An XA commit is noted at once, not through the sink: the rows that it shows are dated from here on.
                new XaTransactions(this::onForgottenXa, visibility::noteXaCommit),
                new RecentRows.Budget(visibility.clock(), LINKED_ROWS_BYTES),
                new DependentsQueue.Budget(LINKED_ROWS_BYTES));
        rows = new RowDispatcher(subscriptions, server);
        statements = new StatementDispatcher(subscriptions, server, unrelated);
        ended.whenComplete((restart, failure) -> progress.end());
    }

    /**
     * Adds a filter that needs the changes after {@code from}. Call this before the first event, and then give the
     * subscription's {@link SchemaTracker} an inspection, or tell it to await one.
     */
    public synchronized Subscription subscription(FilterSpec spec, ChangeListener changes, Checkpoint from) {
        Subscription subscription = new Subscription(spec, new QueuedListener(changes, from, sink), from, shared);
        subscriptions.add(subscription);
        return subscription;
    }

    /** Adds the filter of tables, whose changes have a visibility of their own. Call this before the first event. */
    public synchronized void followTables(TablesSubscriber.Listener listener, PrimaryVisibility ofTables) {
        StatementDispatcher withSettings = statements;
        tables = Optional.of(new TablesDispatcher(listener, ofTables, withSettings::isUnrelated, sink));
    }

    /** How far the filters have been given every change. What waits for it must not take this object's lock. */
    public Progress progress() {
        return progress;
    }

    /** For a fence: completes when {@link #progress} passes the position, and lets no change before it linger. */
    public CompletableFuture<Void> passing(BinlogPosition position) {
        CompletableFuture<Void> applied = progress.passing(position);
        if (!applied.isDone()) {
            dispatched.passing(position).thenRun(sink::hurry);
        }
        return applied;
    }

    /** Like {@link #passing}, for the events that have come so far. */
    public CompletableFuture<Void> passingAll() {
        return passing(dispatched.reached().position());
    }

    /** Completes once the server has shown that it sends the binlog that was asked for. */
    public CompletableFuture<Void> started() {
        return started;
    }

    /** Completes normally when the session is cut short, and exceptionally when the stream has failed. */
    public CompletableFuture<Void> ended() {
        return ended;
    }

    @Override
    public boolean hasEnded() {
        return ended.isDone();
    }

    /** Whether the filters got past the stream's start, or a heartbeat showed that the binlog had nothing more. */
    public boolean gotAnywhere() {
        return gotAnywhere;
    }

    /** Ends the session at once. */
    public void fail(Throwable cause) {
        ended.completeExceptionally(cause);
    }

    /** No more events will come. The session ends once the filters have the changes of those that did. */
    public void onStreamFailed(Throwable cause) {
        sink.add(() -> fail(cause));
        sink.hurry();
    }

    /**
     * Names who answers the stream's questions. It must be called before the first event, and neither may block.
     *
     * @param inspect is told once of each filter whose tables must be inspected
     * @param search is told whenever {@link #takeSearches} has something new
     */
    public synchronized void askQuestionsOf(Consumer<Subscription> inspect, Runnable search) {
        inspector = inspect;
        searcher = search;
    }

    /** Each search must be given back to its {@link DependentsQueue} in an {@link #answer}, before the next call. */
    public synchronized Map<Subscription, DependentSearch> takeSearches() {
        Map<Subscription, DependentSearch> searches = new LinkedHashMap<>();
        for (Subscription subscription : subscriptions) {
            DependentSearch search = subscription.dependents().take();
            if (search != null) {
                searches.put(subscription, search);
            }
        }
        return searches;
    }

    public synchronized RecentRows.Copy recentRowsOf(Subscription subscription) {
        return subscription.dependents().recentRows().copy();
    }

    /** Whether a change could need this kind of look-up, for any filter. */
    public synchronized boolean looksUp(Link.Kind kind) {
        return subscriptions.stream()
                .anyMatch(subscription -> subscription.dependents().looksUp(kind));
    }

    /** Runs a step on one filter between two events, and passes on what has come of it. */
    public synchronized void answer(Subscription subscription, FilterStep step) throws InterruptedException {
        if (!hasEnded()) {
            rows.forgetReaders();
            step.run();
            subscription.report();
            sink.hurry();
            collectQuestions(subscription);
        }
    }

    public synchronized void retryRefused() {
        rows.forgetReaders();
        for (Subscription subscription : subscriptions) {
            subscription.schemaTracker().retryIfRefused();
            collectQuestions(subscription);
        }
    }

    public CommitPositions commitPositions() {
        return commitPositions;
    }

    public PrimaryVisibility visibility() {
        return visibility;
    }

    /** Forgets the rows that every snapshot has. */
    public synchronized void dropRowsBefore(long time) {
        subscriptions.forEach(
                subscription -> subscription.dependents().recentRows().dropBefore(time));
    }

    @Override
    public synchronized void onEvent(Event event, long nextOffset) throws IOException, InterruptedException {
        if (hasEnded()) {
            return;
        }
        BinlogPosition end = new BinlogPosition(file, nextOffset);
        if (handle(event, end)) {
            mayResume = true;
            if (passed != null && passed.position().isBefore(end)) {
                pass(end);
            }
        }
    }

    /** Returns whether a stream could resume after this event. The binlog always ends with such an event. */
    @GuardedBy("this")
    private boolean handle(Event event, BinlogPosition end) throws IOException, InterruptedException {
        if (event instanceof RowEvent changed) {
            TableMap table = rows.tableOf(changed);
            tables.ifPresent(all -> all.onRows(table.name(), changed.change()));
            rows.onRows(table, changed);
            return false;
        }
        rows.forgetReaders();
        if (event instanceof TableMap map) {
            mayResume = false;
            rows.onTableMap(map);
        } else if (event instanceof Query query) {
            if (!query.sql().equals("BEGIN") && !query.sql().equals("COMMIT")) {
                onStatement(query, end);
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
            tables.ifPresent(TablesDispatcher::onUnknownChange);
            // It may be DDL, so the tables are inspected again too.
            statements.loseTrackOfAll(
                    "the binlog has an event of type " + unknown.type() + ", which cannot be decoded", placeOf(end));
        }
        return false;
    }

    @GuardedBy("this")
    private void onStatement(Query query, BinlogPosition end) throws InterruptedException {
        Set<StatementEffect> effects = StatementEffect.readings(query.texts(), query.defaultSchema(), query.isWhole());
        shared.xa().onStatement(query.sql());
        statements.onStatement(query, effects, placeOf(end));
        if (tables.isPresent()) {
            tables.get().onStatement(query, effects);
        }
    }

    @GuardedBy("this")
    private BinlogPosition lastPassed() {
        return passed == null ? start.position() : passed.position();
    }

    /**
     * Where an event ends. One within a compressed transaction has no offset, so it counts as just beyond the last
     * checkpoint.
     */
    @GuardedBy("this")
    private BinlogPosition placeOf(BinlogPosition end) {
        BinlogPosition last = lastPassed();
        return last.isBefore(end) ? end : new BinlogPosition(last.file(), last.offset() + 1);
    }

    @GuardedBy("this")
    private boolean handle(Event.Mark mark, BinlogPosition end) {
        switch (mark) {
            case STOP -> fileEndedCleanly = true;
            case HEARTBEAT -> sink.add(() -> gotAnywhere = true);
            case TRANSACTION_START -> {
                shared.xa().beginTransaction();
                tables.ifPresent(TablesDispatcher::beginTransaction);
                rows.forgetTables();
                commitPositions.noteTransaction(lastPassed());
            }
            case INCIDENT -> {
                tables.ifPresent(TablesDispatcher::onUnknownChange);
                statements.missAll("the binlog has an incident: the server could not log a change");
            }
            case ROW_FRAGMENT -> {
                tables.ifPresent(TablesDispatcher::onUnknownChange);
                rows.onFragment();
            }
            case FILE_NOTE -> commitPositions.noteFileNote(end);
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
                throw new BinlogGapException("The binlog connection leads to another server or position.");
            }
        } else if (!rotation.writtenToFile() && !rotation.to().file().equals(file)) {
            // The server was restarted, and may have run with no binlog in between.
            tables.ifPresent(TablesDispatcher::onUnknownChange);
            if (fileEndedCleanly) {
                subscriptions.forEach(subscription -> subscription.changes().restarted());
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
                throw new BinlogGapException("The binlog has been reset.");
            }
            pass(start.position());
        }
    }

    private synchronized void onForgottenXa() {
        for (Subscription subscription : subscriptions) {
            subscription.onUnknownRowsShown("an XA transaction committed whose rows are no longer known");
        }
    }

    @GuardedBy("this")
    private void pass(BinlogPosition position) {
        Checkpoint checkpoint = new Checkpoint(server.identity(), position, fileCreated);
        passed = checkpoint;
        for (Subscription subscription : subscriptions) {
            subscription.pass(checkpoint);
            collectQuestions(subscription);
        }
        tables.ifPresent(all -> all.pass(checkpoint));
        // Last, so that no fence passes a position before every filter has the changes up to it.
        sink.add(() -> {
            if (start.isBefore(checkpoint)) {
                gotAnywhere = true;
            }
            progress.reach(checkpoint);
            started.complete(null);
        });
        sink.flush();
        dispatched.reach(checkpoint);
    }

    @GuardedBy("this")
    private void collectQuestions(Subscription subscription) {
        SchemaRefresh refresh = subscription.schemaTracker().refresh();
        if (refresh != null && refresh.takeNeedOfInspection()) {
            inspector.accept(subscription);
        }
        if (subscription.dependents().hasUrgentSearch()) {
            searcher.run();
        }
    }
}
